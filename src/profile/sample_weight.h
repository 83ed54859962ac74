/* How much of a profile's value one sample stands for. The sampling noise follows from that. */
#ifndef CPUPROF_PROFILE_SAMPLE_WEIGHT_H
#define CPUPROF_PROFILE_SAMPLE_WEIGHT_H

#include "profile/profile.h"

/* The mean value of a sample, from the type samples/count or else from the period. 0 if the profile
 * has neither. */
double sample_weight_stated(const struct profile *profile, uint32_t type);

/* The same, but samples that profile/thin.h has merged count as one. */
double sample_weight_of_noise(const struct profile *profile, uint32_t type);

struct sample_weight {
  int64_t value;   /* 0 if the profile's own counts or period are to be used */
  bool is_assumed; /* no stack was rare enough to show it */
};

/* Folded stacks have no unit, so they are read as counts even where they hold nanoseconds or bytes.
 * If the default type's values are too large to be counts, this estimates the weight of one sample.
 * docs/command.md gives the rule. Returns 0 or -ENOMEM. */
int sample_weight_estimate(const struct profile *profile, struct sample_weight *out);

/* For two profiles of the same work: improves a weight that was only assumed by the other's. */
void sample_weight_share(struct sample_weight *a, struct sample_weight *b);

#endif
