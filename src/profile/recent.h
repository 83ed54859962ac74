/* The flight recorder's memory: the last stretch of time, as a few slices.
 *
 * Each slice is a finished profile with a timeline. Old ones are dropped whole, so all that they
 * knew goes with them, and nothing grows. */
#ifndef CPUPROF_PROFILE_RECENT_H
#define CPUPROF_PROFILE_RECENT_H

#include "base/error.h"
#include "profile/profile.h"

/* A slice is to last at least this fraction of the stretch. */
enum { RECENT_SLICES = 4 };

/* Zero is empty. */
struct recent {
  struct profile *slices[RECENT_SLICES]; /* the newest first; or NULL */
};

/* Takes over the slice. */
void recent_add(struct recent *recent, struct profile *slice);

/* Replaces *profile, which is what has come since the newest slice, by the last `length_ns` of all.
 * `recent` may be NULL. After a failure, *profile is still to be freed. */
int recent_read(const struct recent *recent, int64_t length_ns, struct profile **profile,
                struct error *error);

void recent_free(struct recent *recent);

#endif
