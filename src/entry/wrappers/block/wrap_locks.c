/* Wraps mutexes and read-write locks. Each is tried first, and only a busy one is timed. */
#include "base/export.h"
#include "base/syscall.h"
#include "entry/wrappers/block/wait.h"

#include <linux/futex.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved

/* This flag is part of glibc's ABI: static initializers and shared memory fix a mutex's layout. */
enum { MUTEX_KIND_ROBUST = 16 };

/* glibc's trylock leaves a robust mutex locked for ever when it returns ENOTRECOVERABLE. */
static inline bool is_robust(const pthread_mutex_t *mutex) {
  return (__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & MUTEX_KIND_ROBUST) != 0;
}

/* Tries the mutex if that is safe and needed. After EBUSY the caller makes the real call. */
static inline int mutex_try(pthread_mutex_t *mutex) {
  return waits_are_timed() && !is_robust(mutex) ? HIDDEN(pthread_mutex_trylock)(mutex) : EBUSY;
}

/* A robust mutex is not tried. Its lock word names the owner, which shows whether we will wait. */
static int64_t mutex_wait_begin(const pthread_mutex_t *mutex) {
  if (waits_are_timed() && is_robust(mutex)) {
    const int owner = __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
    if (owner == 0 || owner == machine_tid())
      return WAIT_NOT_TIMED;
  }
  return wait_begin();
}

/* Not inlined, so that the uncontended path saves few registers. */
__attribute__((noinline)) static int mutex_wait(pthread_mutex_t *mutex, const void *caller) {
  const int64_t start_ns = mutex_wait_begin(mutex);
  return wait_end(WAIT_MUTEX, start_ns, caller, HIDDEN(pthread_mutex_lock)(mutex));
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
  if (!waits_are_timed())
    return HIDDEN(pthread_mutex_lock)(mutex);
  const int tried = is_robust(mutex) ? EBUSY : HIDDEN(pthread_mutex_trylock)(mutex);
  return tried != EBUSY ? tried : mutex_wait(mutex, CALLER);
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  if (!deadline_is_valid(CLOCK_REALTIME, deadline))
    return HIDDEN(pthread_mutex_timedlock)(mutex, deadline);
  const int tried = mutex_try(mutex);
  if (tried != EBUSY)
    return tried;
  const int64_t start_ns = mutex_wait_begin(mutex);
  return wait_end(WAIT_MUTEX, start_ns, CALLER, HIDDEN(pthread_mutex_timedlock)(mutex, deadline));
}

#if COMPAT_HAS_CLOCK_WAITS
EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                   const struct timespec *deadline) {
  if (!deadline_is_valid(clock, deadline))
    return HIDDEN(pthread_mutex_clocklock)(mutex, clock, deadline);
  const int tried = mutex_try(mutex);
  if (tried != EBUSY)
    return tried;
  const int64_t start_ns = mutex_wait_begin(mutex);
  return wait_end(WAIT_MUTEX, start_ns, CALLER,
                  HIDDEN(pthread_mutex_clocklock)(mutex, clock, deadline));
}
#endif

EXPORT int mtx_lock(mtx_t *mutex) {
  const int tried = waits_are_timed() ? HIDDEN(mtx_trylock)(mutex) : thrd_busy;
  if (tried != thrd_busy)
    return tried;
  const int64_t start_ns = wait_begin();
  return wait_end_c11(WAIT_MUTEX, start_ns, CALLER, HIDDEN(mtx_lock)(mutex));
}

/* libc's mtx_timedlock checks the deadline only when it must wait, so trying first is safe. */
EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline) {
  const int tried = waits_are_timed() ? HIDDEN(mtx_trylock)(mutex) : thrd_busy;
  if (tried != thrd_busy)
    return tried;
  const int64_t start_ns = wait_begin();
  return wait_end_c11(WAIT_MUTEX, start_ns, CALLER, HIDDEN(mtx_timedlock)(mutex, deadline));
}

/* The body of a wrapper of a read-write lock. */
#define RWLOCK_WAIT(name, try_name, is_valid, lock, ...)                                           \
  if (!waits_are_timed() || !(is_valid))                                                           \
    return HIDDEN(name)(lock, ##__VA_ARGS__);                                                      \
  const int tried = HIDDEN(try_name)(lock);                                                        \
  if (tried != EBUSY)                                                                              \
    return tried;                                                                                  \
  const int64_t start_ns = wait_begin();                                                           \
  return wait_end(WAIT_RWLOCK, start_ns, CALLER, HIDDEN(name)(lock, ##__VA_ARGS__))

EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
  RWLOCK_WAIT(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, true, lock);
}

EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t *lock) {
  RWLOCK_WAIT(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, true, lock);
}

EXPORT int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *deadline) {
  RWLOCK_WAIT(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock,
              deadline_is_valid(CLOCK_REALTIME, deadline), lock, deadline);
}

EXPORT int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *deadline) {
  RWLOCK_WAIT(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock,
              deadline_is_valid(CLOCK_REALTIME, deadline), lock, deadline);
}

#if COMPAT_HAS_CLOCK_WAITS
EXPORT int pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                      const struct timespec *deadline) {
  RWLOCK_WAIT(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock,
              deadline_is_valid(clock, deadline), lock, clock, deadline);
}

EXPORT int pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                      const struct timespec *deadline) {
  RWLOCK_WAIT(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock,
              deadline_is_valid(clock, deadline), lock, clock, deadline);
}
#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
