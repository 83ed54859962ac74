#include "base/utf8.h"

size_t utf8_decode(const char *text, uint32_t *code) {
  static const uint32_t smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  const uint8_t *bytes = (const uint8_t *)text;
  *code = bytes[0];
  if (bytes[0] < 0x80)
    return bytes[0] != 0;
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
    return 0;
  const size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
  uint32_t value = bytes[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    value = value << 6 | (bytes[i] & 0x3fU);
  }
  *code = value;
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  return value < smallest_of_length[length] || value > 0x10ffff || surrogate ? 0 : length;
}

void utf8_append(struct buffer *out, const char *text) {
  while (*text != '\0') {
    const char *run = text;
    uint32_t code;
    for (size_t length = 1; length > 0; text += length)
      length = (uint8_t)(*text - 1) < 0x7f ? 1 : utf8_decode(text, &code);
    buffer_append(out, run, (size_t)(text - run));
    if (*text != '\0') {
      buffer_puts(out, UTF8_REPLACEMENT);
      text++;
    }
  }
}

bool utf8_is_control(uint32_t code) { return code < ' ' || (code >= 0x7f && code < 0xa0); }

size_t utf8_make_harmless(char *text) {
  char *to = text;
  for (const char *from = text; *from != '\0';) {
    uint32_t code;
    size_t length = utf8_decode(from, &code);
    if (length == 0) {
      code = (uint8_t)*from;
      length = 1;
    }
    if (utf8_is_control(code))
      *to++ = '?';
    else
      for (size_t i = 0; i < length; i++)
        *to++ = from[i];
    from += length;
  }
  *to = '\0';
  return (size_t)(to - text);
}

void utf8_make_tail_harmless(struct buffer *out, size_t start) {
  buffer_putc(out, '\0');
  if (!out->failed)
    out->size = start + utf8_make_harmless((char *)out->data + start);
}

void utf8_append_harmless(struct buffer *out, const char *text) {
  const size_t start = out->size;
  buffer_puts(out, text);
  utf8_make_tail_harmless(out, start);
}
