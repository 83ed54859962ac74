/* Writes the samples of a pprof file, with their timeline. See docs/formats.md for the labels.
 *
 * Each event is a sample of its own, and what the events leave over is one more. Those of one stack
 * follow each other and differ only in their last bytes, so that they compress to a few bytes and
 * are quick to read. A span is a sample with no stack, whose values are 0. */
#ifndef CPUPROF_FORMAT_PPROF_SAMPLES_H
#define CPUPROF_FORMAT_PPROF_SAMPLES_H

#include "base/buffer.h"
#include "profile/profile.h"

/* How far the writing is. Zeros write all. To write only what is new, set the first part. */
struct pprof_samples {
  const int64_t *known; /* the values that the file holds already */
  size_t known_count, first_event, span;

  size_t sample, place;
  struct buffer head;
  uint32_t *order;                  /* of the new events */
  int64_t timed[PROFILE_MAX_TYPES]; /* the sum of those of this sample that are written */
};

/* Goes on until `out` has `most_bytes`, and returns whether there is more. A failed allocation
 * sticks in the buffer. */
bool pprof_samples_write(const struct profile *profile, struct pprof_samples *cursor,
                         size_t most_bytes, struct buffer *out);
void pprof_samples_end(struct pprof_samples *cursor);

/* One sample, given as to profile_add_sample. Readers sum equal ones. */
void pprof_write_sample(const struct profile *profile, const uint32_t *locations, size_t depth,
                        uint32_t label_set, const int64_t *values, struct buffer *out);

#endif
