#ifndef CPUPROF_BENCH_LOCKS_PASSED_H
#define CPUPROF_BENCH_LOCKS_PASSED_H

#include <pthread.h>

int passed_mutex_lock(pthread_mutex_t *mutex);
int passed_mutex_unlock(pthread_mutex_t *mutex);
int passed_rwlock_rdlock(pthread_rwlock_t *lock);
int passed_rwlock_unlock(pthread_rwlock_t *lock);

#endif
