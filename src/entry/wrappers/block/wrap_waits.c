/* Wraps conditions, semaphores, barriers and joins. A wrapper holds nothing while it waits, so a
 * cancellation may unwind through it. */
#include "base/export.h"
#include "entry/wrappers/block/release.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved

#if defined(__x86_64__)
/* One wrapper for each of libc's versions. block.map hides the names that they have in C. */
EXPORT __typeof__(pthread_cond_wait) current_cond_wait, old_cond_wait;
EXPORT __typeof__(pthread_cond_timedwait) current_cond_timedwait, old_cond_timedwait;
__asm__(".symver current_cond_wait, pthread_cond_wait@@GLIBC_2.3.2\n"
        ".symver current_cond_timedwait, pthread_cond_timedwait@@GLIBC_2.3.2\n"
        ".symver old_cond_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver old_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");

int old_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  const int64_t start_ns = condition_wait_begin(mutex, CALLER);
  return wait_end(WAIT_CONDITION, start_ns, CALLER, HIDDEN(old_cond_wait)(condition, mutex));
}

int old_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                       const struct timespec *deadline) {
  const int64_t start_ns = condition_wait_begin(mutex, CALLER);
  return wait_end(WAIT_CONDITION, start_ns, CALLER,
                  HIDDEN(old_cond_timedwait)(condition, mutex, deadline));
}
#else
#define current_cond_wait pthread_cond_wait
#define current_cond_timedwait pthread_cond_timedwait
#endif

EXPORT int current_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  const int64_t start_ns = condition_wait_begin(mutex, CALLER);
  return wait_end(WAIT_CONDITION, start_ns, CALLER, HIDDEN(pthread_cond_wait)(condition, mutex));
}

EXPORT int current_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *deadline) {
  const int64_t start_ns = condition_wait_begin(mutex, CALLER);
  return wait_end(WAIT_CONDITION, start_ns, CALLER,
                  HIDDEN(pthread_cond_timedwait)(condition, mutex, deadline));
}

#if COMPAT_HAS_CLOCK_WAITS
EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  clockid_t clock, const struct timespec *deadline) {
  const int64_t start_ns = condition_wait_begin(mutex, CALLER);
  return wait_end(WAIT_CONDITION, start_ns, CALLER,
                  HIDDEN(pthread_cond_clockwait)(condition, mutex, clock, deadline));
}
#endif

EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
  const int64_t start_ns = condition_wait_begin(mutex, CALLER);
  return wait_end_c11(WAIT_CONDITION, start_ns, CALLER, HIDDEN(cnd_wait)(condition, mutex));
}

EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline) {
  const int64_t start_ns = condition_wait_begin(mutex, CALLER);
  return wait_end_c11(WAIT_CONDITION, start_ns, CALLER,
                      HIDDEN(cnd_timedwait)(condition, mutex, deadline));
}

static bool semaphore_try(sem_t *semaphore) {
  const int saved_errno = errno;
  const bool is_taken = HIDDEN(sem_trywait)(semaphore) == 0;
  errno = saved_errno;
  return is_taken;
}

static int semaphore_wait_end(int64_t start_ns, const void *caller, int result) {
  wait_end(WAIT_SEMAPHORE, start_ns, caller, result == 0 ? 0 : errno);
  return result;
}

/* This and sem_timedwait are cancellation points even when they need not wait. */
EXPORT int sem_wait(sem_t *semaphore) {
  if (!waits_are_timed())
    return HIDDEN(sem_wait)(semaphore);
  pthread_testcancel();
  if (semaphore_try(semaphore))
    return 0;
  const int64_t start_ns = wait_begin();
  return semaphore_wait_end(start_ns, CALLER, HIDDEN(sem_wait)(semaphore));
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  if (!waits_are_timed() || !deadline_is_valid(CLOCK_REALTIME, deadline))
    return HIDDEN(sem_timedwait)(semaphore, deadline);
  pthread_testcancel();
  if (semaphore_try(semaphore))
    return 0;
  const int64_t start_ns = wait_begin();
  return semaphore_wait_end(start_ns, CALLER, HIDDEN(sem_timedwait)(semaphore, deadline));
}

#if COMPAT_HAS_CLOCK_WAITS
/* No pthread_testcancel here: glibc's sem_clockwait acts on a cancellation only when it waits. */
EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
  if (!waits_are_timed() || !deadline_is_valid(clock, deadline))
    return HIDDEN(sem_clockwait)(semaphore, clock, deadline);
  if (semaphore_try(semaphore))
    return 0;
  const int64_t start_ns = wait_begin();
  return semaphore_wait_end(start_ns, CALLER, HIDDEN(sem_clockwait)(semaphore, clock, deadline));
}
#endif

/* The last thread to arrive gets PTHREAD_BARRIER_SERIAL_THREAD and is not counted: it never
 * waits. */
EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
  const int64_t start_ns = wait_begin();
  return wait_end(WAIT_BARRIER, start_ns, CALLER, HIDDEN(pthread_barrier_wait)(barrier));
}

/* Times the join if the thread still has a CPU clock. A tryjoin would hide it from a sanitizer. */
static int64_t join_begin(pthread_t thread) {
  clockid_t clock;
  return waits_are_timed() && thread != 0 && pthread_getcpuclockid(thread, &clock) == 0
             ? wait_begin()
             : WAIT_NOT_TIMED;
}

EXPORT int pthread_join(pthread_t thread, void **result) {
  const int64_t start_ns = join_begin(thread);
  return wait_end(WAIT_JOIN, start_ns, CALLER, HIDDEN(pthread_join)(thread, result));
}

EXPORT int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *deadline) {
  const int64_t start_ns = join_begin(thread);
  return wait_end(WAIT_JOIN, start_ns, CALLER,
                  HIDDEN(pthread_timedjoin_np)(thread, result, deadline));
}

#if COMPAT_HAS_CLOCK_JOIN
EXPORT int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                const struct timespec *deadline) {
  const int64_t start_ns = join_begin(thread);
  return wait_end(WAIT_JOIN, start_ns, CALLER,
                  HIDDEN(pthread_clockjoin_np)(thread, result, clock, deadline));
}
#endif

EXPORT int thrd_join(thrd_t thread, int *result) {
  const int64_t start_ns = join_begin(thread);
  return wait_end_c11(WAIT_JOIN, start_ns, CALLER, HIDDEN(thrd_join)(thread, result));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
