#include "format/utf8.h"

/* The length of the well-formed sequence at `text`, or 0. Never reads past a terminator. */
static size_t sequence_length(const uint8_t *text) {
  static const uint32_t smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  if (text[0] < 0x80)
    return text[0] != 0;
  if (text[0] < 0xc0 || text[0] >= 0xf8)
    return 0;
  const size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
  uint32_t code = text[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3fU);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < smallest_of_length[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void utf8_append(struct buffer *out, const char *text) {
  const uint8_t *at = (const uint8_t *)text;
  while (*at != 0) {
    const uint8_t *run = at;
    for (size_t length = sequence_length(at); length > 0; length = sequence_length(at))
      at += length;
    buffer_append(out, run, (size_t)(at - run));
    if (*at != 0) {
      buffer_puts(out, "\xef\xbf\xbd");
      at++;
    }
  }
}
