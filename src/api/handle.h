/* The public cpuprof_profile: a finished profile, and the views of it that have been asked for. */
#ifndef CPUPROF_API_HANDLE_H
#define CPUPROF_API_HANDLE_H

#include "base/error.h"
#include "cpuprof.h"
#include "profile/profile.h"

#include <stdatomic.h>

enum handle_view { VIEW_STACKS, VIEW_COUNT };

struct cpuprof_profile {
  struct profile *data;
  _Atomic(void *) views[VIEW_COUNT];
};

/* A handle with no data yet, so that a caller can fail before it has a profile to lose. */
cpuprof_profile *handle_create(void);

/* Returns the view, built on first use as one block from memory_alloc; NULL without memory. */
const void *handle_view(const cpuprof_profile *profile, enum handle_view view,
                        void *(*build)(const struct profile *data));

#endif
