/* What a cumulative profile has gained since an earlier copy. */
#ifndef CPUPROF_SERVICE_INCREASE_H
#define CPUPROF_SERVICE_INCREASE_H

#include "base/error.h"
#include "profile/profile.h"

/* In-use values stay as they are in `now`, and are zeroed in `before`, which may be NULL. Stacks
 * with nothing to show are left out. The caller owns *out. */
int increase_since(struct profile *before, const struct profile *now, struct profile **out,
                   struct error *error);

#endif
