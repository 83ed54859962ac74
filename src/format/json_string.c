#include "format/json_string.h"

#include "base/utf8.h"

void json_string_append(struct buffer *out, const char *text) {
  struct buffer valid = {0};
  utf8_append(&valid, text);
  buffer_putc(out, '"');
  for (size_t i = 0; !valid.failed && i < valid.size; i++) {
    const uint8_t byte = valid.data[i];
    if (byte == 0xc2 && valid.data[i + 1] < 0xa0) /* the controls from U+0080 to U+009F */
      buffer_printf(out, "\\u%04x", valid.data[++i]);
    else if (byte < ' ' || byte == 0x7f)
      buffer_printf(out, "\\u%04x", byte);
    else if (byte == '"' || byte == '\\')
      buffer_printf(out, "\\%c", byte);
    else
      buffer_putc(out, (char)byte);
  }
  buffer_putc(out, '"');
  out->failed |= valid.failed;
  buffer_free(&valid);
}
