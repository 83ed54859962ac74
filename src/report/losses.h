/* What a profile has given up to stay within its bounds, for the heading of a report. */
#ifndef CPUPROF_REPORT_LOSSES_H
#define CPUPROF_REPORT_LOSSES_H

#include "profile/profile.h"

enum { LOSSES_MAX = 6, LOSSES_TEXT_SIZE = 160 };

/* Each is one line, to be shown as a user's text. The first `measured` come from the samples, and
 * the rest are comments of the profile. */
struct losses {
  size_t count, measured;
  char texts[LOSSES_MAX][LOSSES_TEXT_SIZE];
};

/* Shares are of one sample type. */
void losses_find(const struct profile *profile, uint32_t type, struct losses *losses);

#endif
