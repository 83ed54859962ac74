/* Wraps mutexes and read-write locks. Each is tried first, and only a busy one is timed. */
#include "base/export.h"
#include "base/syscall.h"
#include "entry/wrappers/block/holds.h"

#include <linux/futex.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved

/* These flags are part of glibc's ABI: static initializers and shared memory fix a mutex's layout.
 * glibc marks every robust mutex as shared too. */
enum { MUTEX_KIND_ROBUST = 16, MUTEX_KIND_SHARED = 128 };

static inline bool has_flag(const pthread_mutex_t *mutex, int flag) {
  return (__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & flag) != 0;
}

static inline bool locks_are_timed(void) {
  return USUALLY((atomic_load_explicit(&wait_hooks.rate_ns, memory_order_acquire) |
                  atomic_load_explicit(&holder_hooks.rate_ns, memory_order_acquire)) != 0);
}

static void lock_wait_begin(struct lock_wait *wait) {
  wait->start_ns = locks_are_timed() ? clock_read_ns(CLOCK_MONOTONIC) : WAIT_NOT_TIMED;
  wait->is_followed = wait->start_ns != WAIT_NOT_TIMED && holders_are_on();
  if (wait->is_followed)
    holder_hooks.begin(wait);
}

/* As wait_end. The holder's turn is last, so that both profiles have the time of the stack walk. */
static int lock_wait_end(const struct lock_wait *wait, const void *caller, int error) {
  wait_end(wait->kind, wait->start_ns, caller, error);
  if (wait->is_followed)
    holder_hooks.end(wait, wait_outcome_of(error));
  return error;
}

static int lock_wait_end_c11(const struct lock_wait *wait, const void *caller, int result) {
  lock_wait_end(wait, caller, error_of_c11(result));
  return result;
}

/* Tries the mutex if that is safe and needed. After EBUSY the caller makes the real call. glibc's
 * trylock leaves a robust mutex locked for ever when it returns ENOTRECOVERABLE. */
static inline int mutex_try(pthread_mutex_t *mutex) {
  return locks_are_timed() && !has_flag(mutex, MUTEX_KIND_ROBUST)
             ? HIDDEN(pthread_mutex_trylock)(mutex)
             : EBUSY;
}

/* A robust mutex is not tried. Its lock word names the owner, which shows whether we will wait. */
static bool robust_will_wait(const pthread_mutex_t *mutex) {
  const int owner = __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
  return owner != 0 && owner != machine_tid();
}

/* For a pthread_mutex_t or a mtx_t. */
static struct lock_wait mutex_wait_begin(const void *mutex) {
  struct lock_wait wait = {.lock = mutex,
                           .start_ns = WAIT_NOT_TIMED,
                           .kind = WAIT_MUTEX,
                           .is_process_shared = has_flag(mutex, MUTEX_KIND_SHARED)};
  if (!has_flag(mutex, MUTEX_KIND_ROBUST) || robust_will_wait(mutex))
    lock_wait_begin(&wait);
  return wait;
}

/* Not inlined, so that the uncontended path saves few registers. */
__attribute__((noinline)) static int mutex_wait(pthread_mutex_t *mutex, const void *caller) {
  const struct lock_wait wait = mutex_wait_begin(mutex);
  return lock_wait_end(&wait, caller, HIDDEN(pthread_mutex_lock)(mutex));
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
  if (!locks_are_timed())
    return HIDDEN(pthread_mutex_lock)(mutex);
  if (USUALLY(!has_flag(mutex, MUTEX_KIND_ROBUST))) {
    const int tried = HIDDEN_IF_FOUND(pthread_mutex_trylock)(mutex);
    if (USUALLY(tried == 0))
      return NOTING_HOLD(mutex, 0);
    if (tried != EBUSY)
      return tried;
  }
  return NOTING_HOLD(mutex, mutex_wait(mutex, CALLER));
}

/* The rest of a wrapper of a mutex, where `call` waits if the first try has found it `busy`. */
#define MUTEX_WAIT(mutex, try, busy, end, call)                                                    \
  const int tried = (try);                                                                         \
  if (tried != (busy))                                                                             \
    return NOTING_HOLD(mutex, tried);                                                              \
  const struct lock_wait wait = mutex_wait_begin(mutex);                                           \
  return NOTING_HOLD(mutex, end(&wait, CALLER, call))

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  if (!deadline_is_valid(CLOCK_REALTIME, deadline))
    return HIDDEN(pthread_mutex_timedlock)(mutex, deadline);
  MUTEX_WAIT(mutex, mutex_try(mutex), EBUSY, lock_wait_end,
             HIDDEN(pthread_mutex_timedlock)(mutex, deadline));
}

#if COMPAT_HAS_CLOCK_WAITS
EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                   const struct timespec *deadline) {
  if (!deadline_is_valid(clock, deadline))
    return HIDDEN(pthread_mutex_clocklock)(mutex, clock, deadline);
  MUTEX_WAIT(mutex, mutex_try(mutex), EBUSY, lock_wait_end,
             HIDDEN(pthread_mutex_clocklock)(mutex, clock, deadline));
}
#endif

static inline int c11_try(mtx_t *mutex) {
  return locks_are_timed() ? HIDDEN(mtx_trylock)(mutex) : thrd_busy;
}

EXPORT int mtx_lock(mtx_t *mutex) {
  MUTEX_WAIT(mutex, c11_try(mutex), thrd_busy, lock_wait_end_c11, HIDDEN(mtx_lock)(mutex));
}

/* libc's mtx_timedlock checks the deadline only when it must wait, so trying first is safe. */
EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline) {
  MUTEX_WAIT(mutex, c11_try(mutex), thrd_busy, lock_wait_end_c11,
             HIDDEN(mtx_timedlock)(mutex, deadline));
}

/* These never wait, but their callers become holders. */
#define TRY_WRAPPER(name, type)                                                                    \
  EXPORT int name(__typeof__(type) *lock) {                                                        \
    return holders_are_on() ? NOTING_HOLD(lock, HIDDEN(name)(lock)) : HIDDEN(name)(lock);          \
  }

TRY_WRAPPER(pthread_mutex_trylock, pthread_mutex_t)
TRY_WRAPPER(mtx_trylock, mtx_t)
TRY_WRAPPER(pthread_rwlock_tryrdlock, pthread_rwlock_t)
TRY_WRAPPER(pthread_rwlock_trywrlock, pthread_rwlock_t)

__attribute__((noinline)) static struct lock_wait rwlock_wait_begin(const pthread_rwlock_t *lock,
                                                                    bool is_reader) {
  struct lock_wait wait = {.lock = lock,
                           .kind = WAIT_RWLOCK,
                           .is_reader = is_reader,
                           .is_process_shared = lock->__data.__shared != 0};
  lock_wait_begin(&wait);
  return wait;
}

/* The body of a wrapper of a read-write lock. */
#define RWLOCK_WAIT(name, try_name, is_valid, lock, ...)                                           \
  if (!locks_are_timed() || !(is_valid))                                                           \
    return HIDDEN(name)(lock, ##__VA_ARGS__);                                                      \
  const int tried = HIDDEN_IF_FOUND(try_name)(lock);                                               \
  if (USUALLY(tried == 0))                                                                         \
    return NOTING_HOLD(lock, 0);                                                                   \
  if (tried != EBUSY)                                                                              \
    return tried;                                                                                  \
  const struct lock_wait wait =                                                                    \
      rwlock_wait_begin(lock, HIDDEN_##try_name == HIDDEN_pthread_rwlock_tryrdlock);               \
  return NOTING_HOLD(lock, lock_wait_end(&wait, CALLER, HIDDEN(name)(lock, ##__VA_ARGS__)))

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
