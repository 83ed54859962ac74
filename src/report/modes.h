/* User and kernel time, by the label PROFILE_LABEL_MODE. */
#ifndef CPUPROF_REPORT_MODES_H
#define CPUPROF_REPORT_MODES_H

#include "profile/profile.h"

bool modes_is_kernel(const struct profile *profile, uint32_t label_set);

/* Whether any sample is labelled so: as the kernel's, or with `or_user` as either. */
bool modes_exist(const struct profile *profile, bool or_user);

/* For graphs: gives the kernel's samples the leaf PROFILE_FRAME_KERNEL, unless they have frames of
 * the kernel. It may replace *profile. Returns 0 or a negative errno value. */
int modes_add_leaves(struct profile **profile);

#endif
