/* Tells the profile of holders when a lock that is waited for is about to be released. */
#ifndef CPUPROF_ENTRY_WRAPPERS_BLOCK_RELEASE_H
#define CPUPROF_ENTRY_WRAPPERS_BLOCK_RELEASE_H

#include "entry/wrappers/block/wait.h"

/* This is all that an unlock costs, unless somebody waits for a lock of the same bucket. */
static inline bool may_be_awaited(const void *lock) {
  return __builtin_expect(
      atomic_load_explicit(&holder_hooks.awaited[holder_bucket(lock)], memory_order_acquire) != 0,
      0);
}

/* For a pthread_mutex_t or a mtx_t. */
__attribute__((visibility("hidden"))) void release_awaited_mutex(const void *mutex,
                                                                 const void *caller);

/* Before a wait on a condition, which releases the mutex. Returns as wait_begin. */
static inline int64_t condition_wait_begin(const void *mutex, const void *caller) {
  const int64_t start_ns = wait_begin();
  if (may_be_awaited(mutex))
    release_awaited_mutex(mutex, caller);
  return start_ns;
}

#endif
