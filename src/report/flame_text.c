#include "report/flame_text.h"

#include "base/utf8.h"

#include <string.h>

enum { FIRST_WIDE = 0x1100, REPLACEMENT = 0xfffd };

struct character {
  const char *bytes; /* what stands for it in the output */
  size_t size;
  uint32_t code;
};

/* Whether a character is a control character, breaks a line, reorders text or is forbidden in XML.
 */
static bool is_unsafe(uint32_t code) {
  return utf8_is_control(code) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

/* Takes the next character of a text that is not empty. */
static struct character take(const char **text) {
  const char *start = (*text)++;
  uint32_t code;
  const size_t size = utf8_decode(start, &code);
  if (size == 0)
    return (struct character){UTF8_REPLACEMENT, sizeof UTF8_REPLACEMENT - 1, REPLACEMENT};
  *text = start + size;
  return is_unsafe(code) ? (struct character){"?", 1, '?'} : (struct character){start, size, code};
}

static bool is_one_of(struct character character, const char *set) {
  return character.size == 1 && strchr(set, (int)character.code) != NULL;
}

void flame_text_json(struct buffer *out, const char *text) {
  buffer_putc(out, '"');
  while (*text != '\0') {
    const struct character character = take(&text);
    if (is_one_of(character, "\"\\<"))
      buffer_printf(out, "\\u%04x", character.code);
    else
      buffer_append(out, character.bytes, character.size);
  }
  buffer_putc(out, '"');
}

/* The width of a character. Any that may be wide counts as wide, since an overestimate only cuts
 * the text a little early. */
static size_t columns_of(struct character character) { return character.code < FIRST_WIDE ? 1 : 2; }

void flame_text_xml(struct buffer *out, const char *text, size_t columns) {
  while (*text != '\0') {
    const struct character character = take(&text);
    const size_t ellipsis = *text != '\0';
    if (columns_of(character) + ellipsis > columns) {
      buffer_puts(out, "&#8230;");
      return;
    }
    columns -= columns_of(character);
    if (is_one_of(character, "<>&"))
      buffer_printf(out, "&#%u;", character.code);
    else
      buffer_append(out, character.bytes, character.size);
  }
}

/* What follows the last "::" that is outside all brackets. */
static const char *method_of(const char *name) {
  const char *method = name;
  int depth = 0;
  for (const char *at = name; *at != '\0'; at++) {
    depth += (*at == '<' || *at == '(') - (depth > 0 && (*at == '>' || *at == ')'));
    if (depth == 0 && at[0] == ':' && at[1] == ':')
      method = at + 2;
  }
  return method;
}

void flame_text_xml_name(struct buffer *out, const char *name, size_t columns) {
  size_t width = 0;
  for (const char *at = name; *at != '\0';)
    width += columns_of(take(&at));
  const char *method = method_of(name);
  if (width > columns && method != name && columns > 1) {
    buffer_puts(out, "&#8230;");
    columns--;
    while (width > columns && name < method)
      width -= columns_of(take(&name));
  }
  flame_text_xml(out, name, columns);
}
