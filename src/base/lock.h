/* A mutex and waits on a futex. They bypass pthreads, so no wrapper of the host's sees them, none
 * is a cancellation point, and a forked child may simply unlock. All keep errno. */
#ifndef CPUPROF_BASE_LOCK_H
#define CPUPROF_BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero is unlocked. */
struct lock {
  _Atomic uint32_t state;
};

void lock_acquire(struct lock *lock);
bool lock_try(struct lock *lock);
void lock_release(struct lock *lock);

/* Sleeps while *word == expected, for at most timeout_ns (negative: no limit). May return early. */
void futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t timeout_ns);
void futex_wake_all(const _Atomic uint32_t *word);

#endif
