/* Threads of the profiler, which the host should not notice.
 *
 * Such a thread blocks every signal and is never sampled. Where the system allows, it has a
 * descriptor table of its own, so it neither takes the host's numbers nor loses its files when the
 * host closes everything, and glibc does not count it, so the process still ends with the host's
 * last thread. */
#ifndef CPUPROF_PROCESS_OWN_THREAD_H
#define CPUPROF_PROCESS_OWN_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct own_thread {
  const char *name;
  void (*run)(void);
  pthread_t handle;
  _Atomic int tid;
  const void *glibc_block; /* keeps a leak checker from reporting it */
};

/* Asks the loader for what the rest needs. Call it at load. */
void own_threads_init(void);

/* Returns 0 or -errno. `thread` has its name and body set, and is static. */
int own_thread_start(struct own_thread *thread);

/* Returns once the kernel no longer counts the thread as part of the process. */
void own_thread_join(struct own_thread *thread);

/* Whether glibc leaves our threads out of its count. If not, the last one must return. */
bool own_threads_are_uncounted(void);

bool own_threads_include(int tid);
int own_threads_count(void);

/* Whether one of our threads has other capabilities than the caller. */
bool own_threads_differ_in_capabilities(void);

/* The CPU time of our threads, those that have ended too. */
int64_t own_threads_cpu_ns(void);

void own_threads_reset(void);

#endif
