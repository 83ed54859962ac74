/* What libprofiler.so, which has gperftools' names, shares with libcpuprof, which does the work. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_LINK_H
#define CPUPROF_ENTRY_GPERFTOOLS_LINK_H

#include "cpuprof/gperftools/profiler.h"

#include <stdbool.h>

/* The number changes with anything in this file, so that two releases never meet. */
#define GPERFTOOLS_LINK cpuprof_gperftools_link_1
#define GPERFTOOLS_LINK_NAME "cpuprof_gperftools_link_1"

struct gperftools_hooks {
  bool (*start)(const char *path, const struct ProfilerOptions *options);
  void (*stop)(void);
  void (*flush)(void);
  bool (*is_on)(void);
  void (*get_state)(struct ProfilerState *state); /* which is zero */
  int (*get_stack)(void **addresses, int max_depth, int skip_count, const void *ucontext,
                   const void *caller);
};

struct gperftools_link {
  const struct gperftools_hooks *hooks; /* set by libcpuprof's constructor */

  /* The file holds only addresses, so these functions lend theirs to the frames that have none. */
  void (*unsampled)(void);
  void (*lost)(void);
  void (*truncated)(void);
  void (*overflow)(void);
};

#endif
