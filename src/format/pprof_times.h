/* Finds the labels of a pprof sample that belong to the timeline. */
#ifndef CPUPROF_FORMAT_PPROF_TIMES_H
#define CPUPROF_FORMAT_PPROF_TIMES_H

#include "profile/profile.h"

/* Sets the ids that the timeline's keys have among the profile's strings, or 0. Returns whether all
 * are there, as in each file of ours that keeps time. */
bool pprof_times_find_keys(const struct profile *profile, string_id keys[TIMELINE_KEYS]);

/* What a sample's labels say. All is 0 if it has no time, and `span.name` is 0 unless it is a span.
 */
struct pprof_times {
  struct event event;
  struct timed_span span;
};

/* Takes those labels out of the list. One whose value makes no sense stays an ordinary label. */
struct pprof_times pprof_times_take(const string_id keys[TIMELINE_KEYS], bool may_be_span,
                                    struct label *labels, size_t *count);

#endif
