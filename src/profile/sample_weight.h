/* How much of a profile's value one sample stands for. The sampling noise follows from that. */
#ifndef CPUPROF_PROFILE_SAMPLE_WEIGHT_H
#define CPUPROF_PROFILE_SAMPLE_WEIGHT_H

#include "profile/profile.h"

/* The mean value of a sample, from the type samples/count or else from the period. 0 if the profile
 * has neither. */
double sample_weight_stated(const struct profile *profile, uint32_t type);

/* Folded stacks have no unit, so they are read as counts even where they hold nanoseconds or bytes.
 * If the default type's values are too large to be counts, this estimates the weight of one sample.
 * Otherwise it returns 0, or -ENOMEM. docs/command.md gives the rule. */
int64_t sample_weight_estimate(const struct profile *profile);

#endif
