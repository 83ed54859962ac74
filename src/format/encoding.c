#include "format/encoding.h"

#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <sys/param.h>

enum { DETECT_BYTES = 1024, BYTE_ORDER_MARK = 0xfeff, OUTPUT_STEP = 4096 };

/* Whether a character shows that a file is not text. A bell, an escape and 0x1a do not: logs hold
 * the first two, and DOS ends a text with the third. */
static bool is_binary(uint32_t code) {
  return code < ' ' && (code < '\t' || code > '\r') && code != '\a' && code != 0x1a && code != 0x1b;
}

static uint32_t unit_at(enum encoding encoding, const uint8_t *at) {
  return encoding == ENCODING_UTF16_BIG ? (uint32_t)at[0] << 8 | at[1]
                                        : (uint32_t)at[1] << 8 | at[0];
}

/* Text without a byte-order mark is UTF-16 if half of its characters are ASCII, and more of them
 * than in the other byte order. */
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

int encoding_convert_utf16(enum encoding encoding, const uint8_t *bytes, size_t size,
                           unsigned limit_mb, struct buffer *out, struct error *error) {
  if (size % 2 != 0)
    return error_set(error, EBADMSG, "byte %zu: a UTF-16 character is cut short", size - 1);
  iconv_t converter = iconv_open("UTF-8", encoding == ENCODING_UTF16_BIG ? "UTF-16BE" : "UTF-16LE");
  if ((intptr_t)converter == -1)
    return error_system(error, errno, "it is UTF-16, for which iconv has no converter here");
  const size_t limit = (size_t)limit_mb << 20;
  char *from = (char *)(uintptr_t)bytes; /* iconv only reads it */
  for (char *to;
       size > 0 && out->size <= limit && (to = (char *)buffer_reserve(out, OUTPUT_STEP)) != NULL;) {
    size_t room = OUTPUT_STEP;
    const bool is_lone_surrogate =
        iconv(converter, &from, &size, &to, &room) == SIZE_MAX && errno != E2BIG;
    out->size += OUTPUT_STEP - room;
    if (is_lone_surrogate) {
      buffer_puts(out, UTF8_REPLACEMENT);
      from += 2;
      size -= 2;
    }
  }
  iconv_close(converter);
  if (out->size > limit)
    return error_set(error, EFBIG, "as UTF-8 it is over the limit of %u MB", limit_mb);
  return out->failed ? error_no_memory(error) : 0;
}
