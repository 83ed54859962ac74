/* A snapshot of any kind, for the API and the services. */
#ifndef CPUPROF_ENTRY_API_KINDS_H
#define CPUPROF_ENTRY_API_KINDS_H

#include "base/error.h"
#include "cpuprof.h"
#include "profile/profile.h"

/* From any thread but the collector. `caller` is the return address at which the calling thread's
 * own stack starts in a dump, or NULL on a thread of ours. The caller owns *out. */
int kinds_snapshot(enum cpuprof_kind kind, unsigned flags, const void *caller, struct profile **out,
                   struct error *error);

#endif
