/* What libprofiler.so, which has gperftools' names, shares with libcpuprof, which does the work. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_LINK_H
#define CPUPROF_ENTRY_GPERFTOOLS_LINK_H

#include "cpuprof/gperftools/profiler.h"

#include <stdbool.h>

/* Raise the number at any change to this file, so that libraries of two releases do not pair up. */
#define GPERFTOOLS_LINK cpuprof_gperftools_link_1
#define GPERFTOOLS_LINK_NAME "cpuprof_gperftools_link_1"

struct gperftools_hooks {
  bool (*start)(const char *path, const struct ProfilerOptions *options);
  void (*stop)(void);
  void (*flush)(void);
  bool (*is_on)(void);
  void (*get_state)(struct ProfilerState *state); /* the caller has zeroed it */
  int (*get_stack)(void **addresses, int max_depth, int skip_count, const void *ucontext,
                   const void *caller);
};

struct gperftools_link {
  const struct gperftools_hooks *hooks; /* set by libcpuprof's constructor */

  /* gperftools' format holds only addresses, so these stand for `[unsampled]` and the like. */
  void (*unsampled)(void);
  void (*lost)(void);
  void (*truncated)(void);
  void (*overflow)(void);
};

#endif
