/* The public cpuprof_profile: a finished profile, and the views of it that have been asked for. */
#ifndef CPUPROF_ENTRY_API_HANDLE_H
#define CPUPROF_ENTRY_API_HANDLE_H

#include "base/error.h"
#include "cpuprof.h"
#include "profile/profile.h"

#include <stdatomic.h>

enum handle_view {
  VIEW_STACKS,
  VIEW_INFO,
  VIEW_TABLE,
  VIEW_FIRST_TREE, /* plus the tree's flags */
  VIEW_LAST_TREE = VIEW_FIRST_TREE + (CPUPROF_TREE_INVERTED | CPUPROF_TREE_BY_LINE),
  VIEW_COUNT
};

struct cpuprof_profile {
  struct profile *data;
  _Atomic(void *) views[VIEW_COUNT];
};

/* A handle with no data yet, so that a caller can fail before it has a profile to lose. */
cpuprof_profile *handle_create(void);

/* Makes a view as one block from memory_alloc. */
typedef int view_builder(const struct profile *data, enum handle_view view, void **out,
                         struct error *error);

/* Points *out at the view, which is built on first use. A failure is the thread's last error. */
int handle_view(const cpuprof_profile *profile, enum handle_view view, view_builder *build,
                const void **out);

#endif
