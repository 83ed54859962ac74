/* Wraps unlocking. A lock is looked at only before the real call, after which it may be gone. */
#include "entry/wrappers/block/release.h"

#include "base/export.h"
#include "base/syscall.h"

__thread struct lock_call holds[MOST_HOLDS] __attribute__((tls_model("initial-exec")));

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

/* Of several readers, only the last lets a writer in. */
static bool unlock_frees_rwlock(const pthread_rwlock_t *lock) {
  const unsigned word = __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
  return (word & RWLOCK_WRITE_PHASE) != 0 || word >> RWLOCK_READER_SHIFT <= 1;
}

static inline bool may_be_awaited(const void *lock) {
  return atomic_load_explicit(&holder_hooks.awaited[holder_bucket(lock)], memory_order_acquire) !=
         0;
}

void release_for_condition(const void *mutex, const void *caller) {
  if (may_be_awaited(mutex) && unlock_frees(mutex))
    holder_hooks.release(&(struct lock_call){.lock = mutex, .caller = caller}, NULL, true);
}

int holds_push(const void *lock, const void *caller, uintptr_t sp, uintptr_t fp) {
  struct lock_call moved = {lock, caller, sp, fp};
  for (size_t i = 0; i < MOST_HOLDS && moved.lock != NULL; i++) {
    const struct lock_call older = holds[i];
    holds[i] = moved;
    moved = older;
  }
  return 0;
}

/* Removes the latest note of the lock, and gives it. False if there is none. */
static bool hold_take(const void *lock, struct lock_call *hold) {
  size_t i = 0;
  while (i < MOST_HOLDS && holds[i].lock != lock)
    i++;
  if (i == MOST_HOLDS)
    return false;
  *hold = holds[i];
  for (; i + 1 < MOST_HOLDS && holds[i + 1].lock != NULL; i++)
    holds[i] = holds[i + 1];
  holds[i].lock = NULL;
  return true;
}

/* Whether there is no more to do: holders are off, or this is the only hold, and nobody waits. */
static inline bool release_at_once(const void *lock) {
  if (!USUALLY(holders_are_on()))
    return true;
  if (!USUALLY(!may_be_awaited(lock)) || !USUALLY(holds[0].lock == lock) ||
      !USUALLY(holds[1].lock == NULL))
    return false;
  holds[0].lock = NULL;
  return true;
}

/* Not inlined, so that the usual path needs no frame. */
__attribute__((noinline)) static int release_and_unlock(void *lock, enum hidden_call call,
                                                        const void *caller, uintptr_t sp) {
  struct lock_call hold;
  const bool has_hold = hold_take(lock, &hold), is_rwlock = call == HIDDEN_pthread_rwlock_unlock;
  if (may_be_awaited(lock) && (is_rwlock || unlock_frees(lock)))
    holder_hooks.release(&(struct lock_call){.lock = lock, .caller = caller, .sp = sp},
                         has_hold ? &hold : NULL, !is_rwlock || unlock_frees_rwlock(lock));
  if (is_rwlock)
    return HIDDEN(pthread_rwlock_unlock)(lock);
  return call == HIDDEN_mtx_unlock ? HIDDEN(mtx_unlock)(lock) : HIDDEN(pthread_mutex_unlock)(lock);
}

#define UNLOCK_WRAPPER(name, type)                                                                 \
  EXPORT int name(__typeof__(type) *lock) {                                                        \
    __typeof__(&(name)) real = HIDDEN_IF_FOUND(name);                                              \
    return USUALLY(real != NULL) && release_at_once(lock)                                          \
               ? real(lock)                                                                        \
               : release_and_unlock(lock, HIDDEN_##name, CALLER, CALLER_SP);                       \
  }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved
UNLOCK_WRAPPER(pthread_mutex_unlock, pthread_mutex_t)
UNLOCK_WRAPPER(mtx_unlock, mtx_t)
UNLOCK_WRAPPER(pthread_rwlock_unlock, pthread_rwlock_t)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
