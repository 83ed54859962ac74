#include "format/encoding.h"

#include <errno.h>
#include <sys/param.h>

enum { DETECT_BYTES = 1024, BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd, UTF8_MAX_BYTES = 4 };

/* Logs hold bells and escape sequences, and DOS ends a text with 0x1a. */
static bool is_binary(uint32_t code) {
  return code < ' ' && (code < '\t' || code > '\r') && code != '\a' && code != 0x1a && code != 0x1b;
}

static uint32_t unit_at(enum encoding encoding, const uint8_t *at) {
  return encoding == ENCODING_UTF16_BIG ? (uint32_t)at[0] << 8 | at[1]
                                        : (uint32_t)at[1] << 8 | at[0];
}

/* Without a mark, half of the characters must be ASCII, and more than in the other order. */
static bool is_utf16(enum encoding encoding, const uint8_t *bytes, size_t size) {
  if (size >= 2 && unit_at(encoding, bytes) == BYTE_ORDER_MARK)
    return true;
  size_t ascii = 0, swapped = 0;
  for (size_t i = 0; i + 1 < size; i += 2) {
    const uint32_t unit = unit_at(encoding, bytes + i);
    if (is_binary(unit))
      return false;
    ascii += unit < 0x80;
    swapped += (unit & 0xff) == 0;
  }
  return ascii > 1 && ascii > swapped && ascii >= size / 4;
}

enum encoding encoding_detect(const uint8_t *bytes, size_t size) {
  size = MIN(size, DETECT_BYTES);
  if (is_utf16(ENCODING_UTF16_LITTLE, bytes, size))
    return ENCODING_UTF16_LITTLE;
  if (is_utf16(ENCODING_UTF16_BIG, bytes, size))
    return ENCODING_UTF16_BIG;
  for (size_t i = 0; i < size; i++)
    if (is_binary(bytes[i]))
      return ENCODING_BINARY;
  return ENCODING_BYTES;
}

static size_t store_utf8(uint8_t *at, uint32_t code) {
  static const uint8_t lead_of_length[] = {0, 0, 0xc0, 0xe0, 0xf0};
  const size_t length = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  for (size_t i = length; i-- > 1; code >>= 6)
    at[i] = (uint8_t)(0x80 | (code & 0x3f));
  at[0] = (uint8_t)(lead_of_length[length] | code);
  return length;
}

int encoding_convert_utf16(enum encoding encoding, const uint8_t *bytes, size_t size,
                           unsigned limit_mb, struct buffer *out, struct error *error) {
  if (size % 2 != 0)
    return error_set(error, EBADMSG, "byte %zu: a UTF-16 character is cut short", size - 1);
  for (size_t i = 0; i < size; i += 2) {
    uint32_t code = unit_at(encoding, bytes + i);
    const uint32_t next = i + 2 < size ? unit_at(encoding, bytes + i + 2) : 0;
    if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
      i += 2;
    } else if ((code & 0xf800) == 0xd800) {
      code = REPLACEMENT;
    }
    uint8_t *room = buffer_reserve(out, UTF8_MAX_BYTES);
    if (room == NULL)
      return error_no_memory(error);
    out->size += store_utf8(room, code);
    if (out->size > (size_t)limit_mb << 20)
      return error_set(error, EFBIG, "as UTF-8 it is over the limit of %u MB", limit_mb);
  }
  return 0;
}
