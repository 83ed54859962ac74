/* What libprofiler.so, which has gperftools' names, shares with libcpuprof, which does the work. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_LINK_H
#define CPUPROF_ENTRY_GPERFTOOLS_LINK_H

#include "cpuprof/gperftools/profiler.h"

#include <stdbool.h>

/* Libraries of two releases pair up by these names, so a change to a struct needs a new name. */
#define GPERFTOOLS_LINK cpuprof_gperftools_link_1
#define GPERFTOOLS_LINK_NAME "cpuprof_gperftools_link_1"
#define GPERFTOOLS_STACK_LINK cpuprof_gperftools_stack_link_1
#define GPERFTOOLS_STACK_LINK_NAME "cpuprof_gperftools_stack_link_1"

struct gperftools_hooks {
  bool (*start)(const char *path, const struct ProfilerOptions *options);
  void (*stop)(void);
  void (*flush)(void);
  bool (*is_on)(void);
  void (*get_state)(struct ProfilerState *state); /* the caller has zeroed it */
  /* For the libprofiler of release 0.1.0. Later ones use struct gperftools_stack_link. */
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

struct gperftools_stack_request {
  void **addresses;
  int *sizes; /* or NULL */
  int max_depth, skip_count;
  const void *ucontext; /* or NULL */
  const void *caller;   /* the return address with which the stack starts */
};

struct gperftools_stack_link {
  int (*get)(const struct gperftools_stack_request *request); /* set by libcpuprof's constructor */
};

#endif
