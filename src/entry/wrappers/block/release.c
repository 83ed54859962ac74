/* Wraps unlocking. A lock is looked at only before the real call, after which it may be gone. */
#include "entry/wrappers/block/release.h"

#include "base/export.h"
#include "base/syscall.h"

/* How glibc has laid out its locks since 2.25. */
enum { MUTEX_TYPE_MASK = 3, RWLOCK_WRITE_PHASE = 1, RWLOCK_READER_SHIFT = 3 };

/* The inner unlocks of a recursive mutex release nothing, nor does one that will be refused. */
static bool unlock_frees(const pthread_mutex_t *mutex) {
  const int type = __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & MUTEX_TYPE_MASK;
  if (type != PTHREAD_MUTEX_RECURSIVE && type != PTHREAD_MUTEX_ERRORCHECK)
    return true;
  return __atomic_load_n(&mutex->__data.__count, __ATOMIC_RELAXED) <= 1 &&
         __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED) == machine_tid();
}

void release_awaited_mutex(const void *mutex, const void *caller) {
  if (unlock_frees(mutex))
    holder_hooks.release(mutex, true, caller);
}

/* These three are not inlined, so that the usual path needs no frame. */
__attribute__((noinline)) static int unlock_mutex(pthread_mutex_t *mutex, const void *caller) {
  release_awaited_mutex(mutex, caller);
  return HIDDEN(pthread_mutex_unlock)(mutex);
}

__attribute__((noinline)) static int unlock_mtx(mtx_t *mutex, const void *caller) {
  release_awaited_mutex(mutex, caller);
  return HIDDEN(mtx_unlock)(mutex);
}

__attribute__((noinline)) static int unlock_rwlock(pthread_rwlock_t *lock, const void *caller) {
  const unsigned word = __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
  holder_hooks.release(lock, (word & RWLOCK_WRITE_PHASE) != 0 || word >> RWLOCK_READER_SHIFT <= 1,
                       caller);
  return HIDDEN(pthread_rwlock_unlock)(lock);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved

EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex) {
  return may_be_awaited(mutex) ? unlock_mutex(mutex, CALLER) : HIDDEN(pthread_mutex_unlock)(mutex);
}

EXPORT int mtx_unlock(mtx_t *mutex) {
  return may_be_awaited(mutex) ? unlock_mtx(mutex, CALLER) : HIDDEN(mtx_unlock)(mutex);
}

EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
  return may_be_awaited(lock) ? unlock_rwlock(lock, CALLER) : HIDDEN(pthread_rwlock_unlock)(lock);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
