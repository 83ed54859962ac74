/* The least that a wrapper of a lock can do: pass the call on. */
#include "locks_passed.h"

#include <dlfcn.h>

static __typeof__(&pthread_mutex_lock) next_lock, next_unlock;
static __typeof__(&pthread_rwlock_rdlock) next_rdlock, next_rwlock_unlock;

__attribute__((constructor)) static void resolve(void) {
  void *libc = dlopen("libc.so.6", RTLD_NOW);
  next_lock = (__typeof__(next_lock))dlsym(libc, "pthread_mutex_lock");
  next_rdlock = (__typeof__(next_rdlock))dlsym(libc, "pthread_rwlock_rdlock");
  next_unlock = (__typeof__(next_unlock))dlsym(libc, "pthread_mutex_unlock");
  next_rwlock_unlock = (__typeof__(next_rwlock_unlock))dlsym(libc, "pthread_rwlock_unlock");
}

int passed_mutex_lock(pthread_mutex_t *mutex) { return next_lock(mutex); }

int passed_rwlock_rdlock(pthread_rwlock_t *lock) { return next_rdlock(lock); }

int passed_mutex_unlock(pthread_mutex_t *mutex) { return next_unlock(mutex); }

int passed_rwlock_unlock(pthread_rwlock_t *lock) { return next_rwlock_unlock(lock); }
