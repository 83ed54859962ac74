/* Unpacks gzip and zstd, on the private heap. */
#ifndef CPUPROF_FORMAT_DECOMPRESS_H
#define CPUPROF_FORMAT_DECOMPRESS_H

#include "base/buffer.h"
#include "base/error.h"

bool decompress_recognize(const uint8_t *bytes, size_t size);

/* Joins all members or frames in `out`, which starts empty and which the caller frees in any case.
 * Returns 0, -ENOMEM, -EBADMSG with the offset and the cause, or -EFBIG past `limit_mb`. */
int decompress(const uint8_t *bytes, size_t size, unsigned limit_mb, struct buffer *out,
               struct error *error);

#endif
