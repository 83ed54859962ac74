/* Adds the times of samples, and spans, to a profile's timeline, within fixed bounds. */
#ifndef CPUPROF_COLLECT_TIMES_H
#define CPUPROF_COLLECT_TIMES_H

#include "collect/taken_sample.h"
#include "signal/span_record.h"

/* Past this many names, a new one is replaced by PROFILE_FRAME_OVERFLOW. */
enum { TIMES_MAX_SPAN_NAMES = 1024 };

/* Set the first two, and leave the rest zero. */
struct times {
  int64_t epoch_ns; /* see signal/stamp.h */
  size_t most;      /* see timeline_size */
  size_t no_room_until, new_strings;
};

/* stamp_epoch_ns, but the same from call to call until the system's time is set. So a moment has
 * the same time in all the profiles of a process. For one thread at a time. */
int64_t times_epoch_ns(void);

/* `values` have been added to the profile's sample `index`. Without memory they get no time. */
void times_add_event(struct times *times, struct profile *profile, uint32_t index,
                     const struct taken_sample *sample, const int64_t *values);

/* `label_set` may be a negative errno value. The profile says so if the span is left out. */
void times_add_span(struct times *times, struct profile *profile, int label_set,
                    const struct span_record *record);

#endif
