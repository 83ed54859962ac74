/* Writes pprof's profile.proto, uncompressed.
 *
 * An item's id is its index plus one, and fields may come in any order, so a profile can be written
 * in parts as it grows. A failed allocation sticks in the buffer. */
#ifndef CPUPROF_FORMAT_PPROF_WRITER_H
#define CPUPROF_FORMAT_PPROF_WRITER_H

#include "base/buffer.h"
#include "format/pprof_samples.h"
#include "profile/profile.h"

/* How many items of each table a file holds. */
struct pprof_counts {
  size_t strings, mappings, functions, locations, comments;
};

struct pprof_cursor {
  struct pprof_counts tables;
  struct pprof_samples samples;
};

/* A large profile is compressed in pieces of about this size, so that it is never in memory whole
 * and uncompressed. */
enum { PPROF_PIECE_BYTES = 3 << 20 };

/* The whole profile. */
void pprof_write(const struct profile *profile, struct buffer *out);

/* The same in pieces: goes on from `written`, which starts as zero, until `out` has `most_bytes`.
 * Returns whether there may be more. pprof_samples_end must follow the last. */
bool pprof_write_piece(const struct profile *profile, struct pprof_cursor *written,
                       size_t most_bytes, struct buffer *out);

/* The sample types, the period's type and the start time: once in a file. */
void pprof_write_header(const struct profile *profile, struct buffer *out);

/* The duration and the period. They may be repeated, and the last wins. */
void pprof_write_progress(const struct profile *profile, struct buffer *out);

/* As pprof_write_piece, for the tables that samples refer to, and the comments. */
bool pprof_write_tables(const struct profile *profile, struct pprof_counts *written,
                        size_t most_bytes, struct buffer *out);

void pprof_write_comment(string_id text, struct buffer *out);

#endif
