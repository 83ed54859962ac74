/* Rewrites a profile so that Pyroscope accepts its types, labels and stacks. Values never change.
 *
 * Both functions work in place and leave the profile's indexes stale. Afterwards it may only be
 * conformed further, merged into another profile, or freed. Both are false when memory runs out. */
#ifndef CPUPROF_SINK_PYROSCOPE_CONFORM_H
#define CPUPROF_SINK_PYROSCOPE_CONFORM_H

#include "base/error.h"
#include "profile/profile.h"
#include "sink/pyroscope/target.h"

/* If a label had to be left out or shortened, `notice` says why. Otherwise it is left alone. */
bool conform_profile(struct profile *profile, const struct target *target, struct error *notice);

/* Cuts a sample's stack to `depth` frames, at least 1: the innermost ones, under
 * PROFILE_FRAME_TRUNCATED. */
bool conform_cut_stack(struct profile *profile, size_t sample, uint32_t depth);

#endif
