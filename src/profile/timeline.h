/* When a profile's samples were taken, on which thread, and the spans that threads marked.
 *
 * The samples hold the totals, with or without a timeline. An event says that a part of one
 * sample's values fell at some time. What its events leave over has no time, as is so for
 * PROFILE_FRAME_UNSAMPLED. Times are nanoseconds since the Unix epoch, and never negative. Events
 * and spans are in no particular order. The structs are in profile.h. */
#ifndef CPUPROF_PROFILE_TIMELINE_H
#define CPUPROF_PROFILE_TIMELINE_H

#include "profile/profile.h"

/* ---- timeline.c ---- */

/* Makes it a profile that keeps time, even if no event follows. Adding an event or a span does that
 * too. These three return 0 or a negative errno value. */
int timeline_begin(struct profile *profile);
/* `values` have already been added to the event's sample. */
int timeline_add_event(struct profile *profile, const struct event *event, const int64_t *values);
int timeline_add_span(struct profile *profile, const struct timed_span *span);

static inline bool timeline_exists(const struct profile *profile) {
  return profile->timeline.keys[0] != 0;
}

static inline int64_t *timeline_values(const struct profile *profile, size_t event) {
  return profile->timeline.values.items + event * profile->type_count;
}

/* Gives each event to the sample `moved[event.sample]`. */
void timeline_move_events(struct profile *profile, const uint32_t *moved);

/* Removes the events whose values are all 0. */
void timeline_drop_empty_events(struct profile *profile);

/* Leaves a profile without times. Its totals stay. */
void timeline_drop(struct profile *profile);

/* How much of the total of one type no event holds. */
int64_t timeline_untimed_total(const struct profile *profile, uint32_t type);

/* These return a block from memory_alloc, or NULL without memory. */

/* The indexes of all events, by rising time. */
uint32_t *timeline_by_time(const struct profile *profile);
/* The indexes of the events from `first` on, by sample, and otherwise in their order. */
uint32_t *timeline_by_sample(const struct profile *profile, size_t first);
/* Like the profile's values, but only what no event holds. */
int64_t *timeline_untimed(const struct profile *profile);

/* ---- select.c ---- */

/* From `begin_ns` up to, but without, `end_ns`. */
struct time_range {
  int64_t begin_ns, end_ns;
};

/* From the profile's start to its end, or further if events lie outside. */
struct time_range timeline_extent(const struct profile *profile);

/* These three cut the events, and set each sample's values to what its events still hold. So values
 * that have no time are left out. An event that has a spread keeps the share that lies inside. */

/* Replaces *profile by what happened in the range, with the spans that overlap it. Its start,
 * duration and quality become those of the range. Returns 0, or -ENOMEM with *profile to be freed.
 */
int timeline_cut(struct profile **profile, struct time_range range);
/* Keeps what a thread did inside those of its spans that `wanted` marks, by index. All spans stay,
 * and samples may be left with zeros. Returns 0, or -ENOMEM with nothing changed. */
int timeline_keep_inside(struct profile *profile, const bool *wanted);
/* The same for the events and the spans of some threads. */
void timeline_keep_threads(struct profile *profile,
                           bool (*is_wanted)(int32_t tid, const void *context),
                           const void *context);

/* The values that timeline_keep_inside would leave, in a block from memory_alloc; or NULL. */
int64_t *timeline_sum_inside(const struct profile *profile, const bool *wanted);

void timeline_keep_spans(struct profile *profile,
                         bool (*is_wanted)(const struct timed_span *span, const void *context),
                         const void *context);

/* A number that is the same for the events and spans of one thread of one process. */
uint64_t timeline_thread(const struct profile *profile, uint32_t label_set, int32_t tid);

/* A span that was open when a window ended is in the next window too. After merging, this keeps
 * only the latest form of each, and leaves the spans in the order in which they began. */
void timeline_drop_repeated_spans(struct profile *profile);

/* ---- coarsen.c ---- */

/* Of a profile that is gathered in a host, and of all that `cpuprof record` gathers. */
enum { TIMELINE_HOST_EVENTS = 250000, TIMELINE_COMMAND_EVENTS = 1200000 };
/* A file repeats the stack for each event, so a deep one counts as several. */
enum { TIMELINE_FRAMES_PER_EVENT = 48, TIMELINE_EVENTS_PER_SPAN = 4 };

/* How many events the timeline counts as, towards those limits. */
size_t timeline_size(const struct profile *profile);

/* Brings the timeline's size down by a sixth to a half, as far as it can.
 *
 * Events of one sample that follow each other are merged, on one thread if that is enough. One is
 * drawn, with a chance in proportion to its value, and takes the values of all. So every total
 * stays exact, every event was really seen, and the sum over a range of time is right on average,
 * as at a lower rate. Spans are merged as span_class says, the shortest first. Comments in the
 * profile say what was done. Returns 0, or -ENOMEM with all totals still true. */
int timeline_coarsen(struct profile *profile, uint64_t seed);

/* Spans with the same name and class may be merged into the longest of them. With `bits` 5, their
 * lengths differ by less than 1/32. */
static inline uint32_t span_class(int64_t length_ns, unsigned bits) {
  const unsigned shift = 63 - (unsigned)__builtin_clzll((uint64_t)length_ns | 1U << bits) - bits;
  return (shift << bits) + (uint32_t)(length_ns >> shift);
}

static inline int64_t span_length_ns(const struct timed_span *span) {
  return span->end_ns - span->begin_ns;
}

#endif
