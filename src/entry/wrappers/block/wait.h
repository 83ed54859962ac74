/* What the wrappers of libcpuprof-block.so share: the calls that they hide, and a stopwatch. */
#ifndef CPUPROF_ENTRY_WRAPPERS_BLOCK_WAIT_H
#define CPUPROF_ENTRY_WRAPPERS_BLOCK_WAIT_H

#include "base/clock.h"
#include "compat/libc.h"
#include "source/locks/holder_hooks.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

// clang-format off
#define HIDDEN_CALLS(X)                                                                            \
  X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_unlock)                           \
  X(pthread_mutex_timedlock) X(mtx_unlock) X(pthread_rwlock_unlock)                                \
  X(pthread_mutex_clocklock) X(mtx_lock) X(mtx_trylock) X(mtx_timedlock)                           \
  X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_timedrdlock)               \
  X(pthread_rwlock_clockrdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock)               \
  X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockwrlock)                                      \
  X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait)                         \
  X(cnd_wait) X(cnd_timedwait) X(sem_wait) X(sem_trywait) X(sem_timedwait) X(sem_clockwait)        \
  X(pthread_barrier_wait) X(pthread_join) X(pthread_timedjoin_np) X(pthread_clockjoin_np)          \
  X(thrd_join)
// clang-format on

enum hidden_call {
#define HIDDEN_ENUMERATOR(name) HIDDEN_##name,
  HIDDEN_CALLS(HIDDEN_ENUMERATOR) HIDDEN_old_cond_wait,
  HIDDEN_old_cond_timedwait,
  HIDDEN_COUNT
};

#pragma GCC visibility push(hidden)

/* Relaxed: every thread that resolves them stores the same values. */
extern _Atomic(void *) hidden_addresses[HIDDEN_COUNT];

/* The exported hooks, under names that are reached without the GOT. */
extern struct block_hooks wait_hooks;
extern struct holder_hooks holder_hooks;

/* Looks up the wrapped functions. It runs at load, or in a wrapper that is called even earlier. */
__attribute__((cold)) void *hidden_resolve(enum hidden_call call);

#pragma GCC visibility pop

static inline void *hidden_find(enum hidden_call call) {
  void *address = atomic_load_explicit(&hidden_addresses[call], memory_order_relaxed);
  return address != NULL ? address : hidden_resolve(call);
}

#define HIDDEN(name) ((__typeof__(&(name)))hidden_find(HIDDEN_##name))

/* The same without the look-up, so it may be NULL. It is not once a profile has been given a rate.
 */
#define HIDDEN_IF_FOUND(name)                                                                      \
  ((__typeof__(&(name)))atomic_load_explicit(&hidden_addresses[HIDDEN_##name],                     \
                                             memory_order_relaxed))

/* A taken branch is a good part of what a wrapper adds to a free lock. */
#define USUALLY(condition) __builtin_expect(!!(condition), 1)

/* Only for use in an exported function itself. */
#define CALLER __builtin_return_address(0)

static inline bool waits_are_timed(void) {
  return atomic_load_explicit(&wait_hooks.rate_ns, memory_order_acquire) != 0;
}

enum { WAIT_NOT_TIMED = -1 };

/* Returns the time at which a wait begins, or WAIT_NOT_TIMED. */
static inline int64_t wait_begin(void) {
  return waits_are_timed() ? clock_read_ns(CLOCK_MONOTONIC) : WAIT_NOT_TIMED;
}

/* What a call's errno value says of its wait. */
static inline enum wait_outcome wait_outcome_of(int error) {
  if (error == 0 || error == EOWNERDEAD)
    return WAIT_WON;
  return error == ETIMEDOUT || error == EINTR ? WAIT_GIVEN_UP : WAIT_REFUSED;
}

/* The errno value that stands for the result of a C11 call. */
static inline int error_of_c11(int result) {
  return result == thrd_success ? 0 : result == thrd_timedout ? ETIMEDOUT : EINVAL;
}

/* Counts the wait, unless the errno value says that the call was refused. Returns that value. */
static inline int wait_end(enum wait_kind kind, int64_t start_ns, const void *caller, int error) {
  if (start_ns != WAIT_NOT_TIMED && wait_outcome_of(error) != WAIT_REFUSED)
    wait_hooks.record(kind, start_ns, caller);
  return error;
}

/* The same for the result of a C11 call. */
static inline int wait_end_c11(enum wait_kind kind, int64_t start_ns, const void *caller,
                               int result) {
  wait_end(kind, start_ns, caller, error_of_c11(result));
  return result;
}

/* Some calls refuse a bad deadline even for a free lock, so the wrapper must not trylock then. */
static inline bool deadline_is_valid(clockid_t clock, const struct timespec *deadline) {
  /* volatile keeps the NULL check: libc's headers declare it non-null, but libc accepts NULL. */
  const struct timespec *volatile given = deadline;
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && given != NULL &&
         deadline->tv_nsec >= 0 && deadline->tv_nsec < NS_PER_S;
}

#endif
