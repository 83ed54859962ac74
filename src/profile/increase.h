/* What a cumulative profile has gained since an earlier copy. */
#ifndef CPUPROF_PROFILE_INCREASE_H
#define CPUPROF_PROFILE_INCREASE_H

#include "base/error.h"
#include "profile/profile.h"

/* `before` may be NULL. Stacks that have not changed are left out. The caller owns *out. */
int increase_since(const struct profile *before, const struct profile *now, struct profile **out,
                   struct error *error);

#endif
