#include "format/json_string.h"

#include "base/utf8.h"

void json_string_append(struct buffer *out, const char *text) {
  buffer_putc(out, '"');
  while (*text != '\0') {
    uint32_t code;
    const size_t length = utf8_decode(text, &code);
    if (length == 0)
      buffer_puts(out, UTF8_REPLACEMENT);
    else if (utf8_is_control(code))
      buffer_printf(out, "\\u%04x", code);
    else if (code == '"' || code == '\\')
      buffer_printf(out, "\\%c", *text);
    else
      buffer_append(out, text, length);
    text += length > 0 ? length : 1;
  }
  buffer_putc(out, '"');
}
