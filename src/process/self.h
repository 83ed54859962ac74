/* The calling thread's place in the profiler. Thread-local data comes out of every thread's stack,
 * so there is little of it. */
#ifndef CPUPROF_PROCESS_SELF_H
#define CPUPROF_PROCESS_SELF_H

#include "signal/machine.h"

#include <signal.h>
#include <stdbool.h>

struct self {
  struct thread *thread; /* NULL unless it has attached itself */
  struct labels *labels;
  uint16_t profiler_depth; /* how deep it is in calls of ours, whose events no probe counts */
  bool has_own_descriptors;
  bool is_ours; /* a thread of the profiler, or one that is starting such a thread */
};

extern __thread struct self self __attribute__((tls_model("initial-exec")));

static inline bool self_is_profiler(void) { return self.is_ours || self.profiler_depth > 0; }

/* A lock that the collector needs is held only with signals blocked: a handler that ends the
 * process waits for the collector. These bypass every wrapper, ours too. */
static inline uint64_t signals_block_all(void) {
  const uint64_t all = MACHINE_ALL_SIGNALS;
  uint64_t before = 0;
  machine_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, (long)&before, sizeof before);
  return before;
}

static inline void signals_restore(uint64_t mask) {
  machine_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
}

#endif
