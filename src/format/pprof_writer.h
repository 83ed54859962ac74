/* Writes pprof's profile.proto, uncompressed.
 *
 * An item's id is its index plus one, and fields may come in any order, so a profile can be written
 * in parts as it grows. A failed allocation sticks in the buffer. */
#ifndef CPUPROF_FORMAT_PPROF_WRITER_H
#define CPUPROF_FORMAT_PPROF_WRITER_H

#include "base/buffer.h"
#include "profile/profile.h"

/* How many items of each table a file holds. */
struct pprof_counts {
  size_t strings, mappings, functions, locations, comments;
};

/* The whole profile. */
void pprof_write(const struct profile *profile, struct buffer *out);

/* The sample types, the period's type and the start time: once in a file. */
void pprof_write_header(const struct profile *profile, struct buffer *out);

/* The duration and the period. They may be repeated, and the last wins. */
void pprof_write_progress(const struct profile *profile, struct buffer *out);

/* The items that follow those counted in `written`, which is brought up to date. */
void pprof_write_tables(const struct profile *profile, struct pprof_counts *written,
                        struct buffer *out);

void pprof_write_comment(string_id text, struct buffer *out);

/* One sample, given as to profile_add_sample. Readers sum equal ones. */
void pprof_write_sample(const struct profile *profile, const uint32_t *locations, size_t depth,
                        uint32_t label_set, const int64_t *values, struct buffer *out);

#endif
