/* Tells the profile of holders when a lock that is waited for is about to be released. */
#ifndef CPUPROF_ENTRY_WRAPPERS_BLOCK_RELEASE_H
#define CPUPROF_ENTRY_WRAPPERS_BLOCK_RELEASE_H

#include "entry/wrappers/block/holds.h"

/* For a pthread_mutex_t or a mtx_t. */
__attribute__((visibility("hidden"))) void release_for_condition(const void *mutex,
                                                                 const void *caller);

/* Before a wait on a condition, which releases the mutex. Returns as wait_begin. */
static inline int64_t condition_wait_begin(const void *mutex, const void *caller) {
  const int64_t start_ns = wait_begin();
  if (holders_are_on())
    release_for_condition(mutex, caller);
  return start_ns;
}

#endif
