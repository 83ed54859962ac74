/* Tells text from binary data, and turns UTF-16 into UTF-8. */
#ifndef CPUPROF_FORMAT_ENCODING_H
#define CPUPROF_FORMAT_ENCODING_H

#include "base/buffer.h"
#include "base/error.h"

enum encoding { ENCODING_BINARY, ENCODING_BYTES, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG };

/* Judges by the first kilobyte. UTF-16 needs no byte-order mark. */
enum encoding encoding_detect(const uint8_t *bytes, size_t size);

/* Appends the text to `out`, with U+FFFD for a lone surrogate. Returns 0, -ENOMEM, -EBADMSG for an
 * odd size, -EFBIG past `limit_mb`, or the error of iconv_open. iconv calls malloc and loads a
 * module of libc, so the collector must not call this. */
int encoding_convert_utf16(enum encoding encoding, const uint8_t *bytes, size_t size,
                           unsigned limit_mb, struct buffer *out, struct error *error);

#endif
