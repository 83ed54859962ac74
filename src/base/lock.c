/* A lock goes FREE -> HELD (acquire) -> FREE (release). A thread that must wait first marks it
 * CONTENDED, which obliges the holder to wake one sleeper. */
#include "base/lock.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STATE_FREE, STATE_HELD, STATE_CONTENDED };

static void futex_call(const _Atomic uint32_t *word, long operation, long value,
                       const struct timespec *timeout) {
  const int saved_errno = errno;
  syscall(SYS_futex, word, operation, value, timeout, NULL, 0L);
  errno = saved_errno;
}

void futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t timeout_ns) {
  const struct timespec timeout = clock_timespec(timeout_ns);
  futex_call(word, FUTEX_WAIT_PRIVATE, expected, timeout_ns < 0 ? NULL : &timeout);
}

void futex_wake_all(const _Atomic uint32_t *word) {
  futex_call(word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL);
}

bool lock_try(struct lock *lock) {
  uint32_t state = STATE_FREE;
  return atomic_compare_exchange_strong_explicit(&lock->state, &state, STATE_HELD,
                                                 memory_order_acquire, memory_order_relaxed);
}

void lock_acquire(struct lock *lock) {
  if (lock_try(lock))
    return;
  while (atomic_exchange_explicit(&lock->state, STATE_CONTENDED, memory_order_acquire) !=
         STATE_FREE)
    futex_wait(&lock->state, STATE_CONTENDED, -1);
}

void lock_release(struct lock *lock) {
  if (atomic_exchange_explicit(&lock->state, STATE_FREE, memory_order_release) == STATE_CONTENDED)
    futex_call(&lock->state, FUTEX_WAKE_PRIVATE, 1, NULL);
}
