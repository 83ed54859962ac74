/* The pprof file of a running profile, kept up to date by encoding only what has changed.
 *
 * Each update appends a gzip member or zstd frame with the new strings, mappings, functions,
 * locations, comments, events and spans, and with what each sample has gained. Readers sum equal
 * samples, so the bytes are always a whole, ordinary file. The journal starts over when it has
 * doubled in size, and when appending cannot express a change: a value has fallen, a mapping was
 * altered, or the profile was thinned. */
#ifndef CPUPROF_FORMAT_JOURNAL_H
#define CPUPROF_FORMAT_JOURNAL_H

#include "base/buffer.h"
#include "base/error.h"
#include "format/format.h"
#include "profile/profile.h"

/* A sample of one frame that is not in the profile and holds only until the next update: a figure
 * that may yet fall, such as that of PROFILE_FRAME_UNSAMPLED. Its indexes are the profile's. */
struct journal_extra {
  uint32_t location, label_set;
  int64_t values[PROFILE_MAX_TYPES];
};

/* `format` is FORMAT_PPROF_GZIP or FORMAT_PPROF_ZSTD. NULL when memory runs out. */
struct journal *journal_create(enum format format);
void journal_free(struct journal *journal);

/* Gives the file a comment that the profile does not have, from the profile's strings. */
void journal_set_note(struct journal *journal, string_id note);

/* Every call takes the same profile, with the same types and start time, and a location's lines
 * must be final by the first update that sees it. A failure leaves the journal as it was, and the
 * next update catches up. */
int journal_update(struct journal *journal, const struct profile *profile,
                   const struct journal_extra *extras, size_t extra_count, struct error *error);

/* The file as of the last successful update, valid until the next call; empty before the first. */
const struct buffer *journal_bytes(const struct journal *journal);

#endif
