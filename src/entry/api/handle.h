/* The public cpuprof_profile: a finished profile, and the views of it that have been asked for. */
#ifndef CPUPROF_ENTRY_API_HANDLE_H
#define CPUPROF_ENTRY_API_HANDLE_H

#include "cpuprof.h"
#include "entry/api/call.h"
#include "profile/profile.h"

#include <stdatomic.h>

enum handle_view {
  VIEW_STACKS,
  VIEW_INFO,
  VIEW_TABLE,
  VIEW_EVENTS,
  VIEW_SPANS,
  VIEW_FIRST_TREE, /* plus the tree's flags */
  VIEW_LAST_TREE = VIEW_FIRST_TREE + (CPUPROF_TREE_INVERTED | CPUPROF_TREE_BY_LINE),
  VIEW_COUNT
};

struct cpuprof_profile {
  struct profile *data;
  _Atomic(void *) views[VIEW_COUNT];
};

/* call_begin for a function that gives a profile. Unless `out` is NULL it makes an empty handle
 * first, so that the call cannot fail once it has a profile to lose. Returns 0 or -ENOMEM. */
int handle_begin(struct call *call, cpuprof_profile **out, cpuprof_profile **handle);
/* call_end, which gives the handle to the caller, or frees it after a failure. */
int handle_end(struct call *call, int result, cpuprof_profile *handle, cpuprof_profile **out);

/* Makes a view as one block from memory_alloc. */
typedef int view_builder(const struct profile *data, enum handle_view view, void **out,
                         struct error *error);

/* Points *out at the view, which is built on first use. A failure is the thread's last error. */
int handle_view(const cpuprof_profile *profile, enum handle_view view, view_builder *build,
                const void **out);

#endif
