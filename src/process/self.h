/* The calling thread's place in the profiler. Thread-local data comes out of every thread's stack,
 * so there is little of it. */
#ifndef CPUPROF_PROCESS_SELF_H
#define CPUPROF_PROCESS_SELF_H

#include "signal/machine.h"

#include <stdbool.h>

struct self {
  struct thread_slot *slot; /* NULL unless the thread has attached itself */
  struct labels *labels;
  struct spans *spans;
  uint32_t span_depth;
  /* How deep the thread is in calls of ours. Their allocations and waits are not the host's. */
  uint16_t profiler_depth;
  bool has_own_descriptors;
  bool is_ours; /* a thread of the profiler, or one that is starting such a thread */
};
extern __thread struct self self __attribute__((tls_model("initial-exec")));

static inline bool self_is_profiler(void) { return self.is_ours || self.profiler_depth > 0; }

#endif
