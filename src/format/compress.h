/* Packs gzip and zstd at their fastest, and unpacks them, on the private heap. */
#ifndef CPUPROF_FORMAT_COMPRESS_H
#define CPUPROF_FORMAT_COMPRESS_H

#include "base/buffer.h"
#include "base/error.h"
#include "format/format.h"

/* Appends `plain` as one zstd frame for FORMAT_PPROF_ZSTD, and otherwise as one gzip member.
 * Readers join successive ones. The working memory is in proportion to the input, and none is kept.
 * A `plain` that has failed is -ENOMEM. After a failure `out` has its old size. */
int compress_append(enum format format, const struct buffer *plain, struct buffer *out,
                    struct error *error);

/* The same where time counts for more than size: a gzip member is only stored. */
int compress_append_cheaply(enum format format, const struct buffer *plain, struct buffer *out,
                            struct error *error);

/* Appends a profile as pprof, in one gzip member or in zstd frames. `is_cheap` is as above, but
 * only for a profile of at most PPROF_PIECE_BYTES. */
int compress_profile(enum format format, const struct profile *profile, bool is_cheap,
                     struct buffer *out, struct error *error);

bool decompress_recognize(const uint8_t *bytes, size_t size);

/* Joins all members or frames in `out`, which starts empty and which the caller frees in any case.
 * Returns 0, -ENOMEM, -EBADMSG with the offset and the cause, or -EFBIG past `limit_mb`. */
int decompress(const uint8_t *bytes, size_t size, unsigned limit_mb, struct buffer *out,
               struct error *error);

#endif
