/* Holds locks while others wait, in the scene that its argument names. Each waiter times itself,
 * and the last line of output is their number and their sum. A holder starts its clock only when
 * the waiters are asleep. It is built without optimization, so that every call stays where it is.
 */
#include "cpuprof.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

enum { HOLD_US = 100000, MOST_WAITERS = 8 };

static pthread_mutex_t own_mutex = PTHREAD_MUTEX_INITIALIZER, *mutex = &own_mutex;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static mtx_t c11_mutex;
static _Atomic long waits, waited_ns;

static struct waiter {
  pthread_t thread;
  void (*lock)(void), (*unlock)(void);
  _Atomic long tid;
} waiters[MOST_WAITERS];
static size_t waiter_count;

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void timed(void (*lock)(void)) {
  const long start_ns = now_ns();
  lock();
  waited_ns += now_ns() - start_ns;
  waits++;
}

static void *run_waiter(void *argument) {
  struct waiter *waiter = argument;
  waiter->tid = syscall(SYS_gettid);
  timed(waiter->lock);
  if (waiter->unlock != NULL)
    waiter->unlock();
  return NULL;
}

/* Also true of a thread that has ended. */
static bool is_asleep(long tid) {
  char path[64], state = 'S';
  snprintf(path, sizeof path, "/proc/self/task/%ld/stat", tid);
  FILE *file = fopen(path, "r");
  if (file != NULL) {
    (void)!fscanf(file, "%*d %*s %c", &state);
    fclose(file);
  }
  return state == 'S';
}

static void start_waiter(void (*lock)(void), void (*unlock)(void)) {
  struct waiter *waiter = &waiters[waiter_count++];
  *waiter = (struct waiter){.lock = lock, .unlock = unlock};
  assert(pthread_create(&waiter->thread, NULL, run_waiter, waiter) == 0);
  while (waiter->tid == 0 || !is_asleep(waiter->tid))
    usleep(200);
}

static void join_waiters(void) {
  while (waiter_count > 0)
    assert(pthread_join(waiters[--waiter_count].thread, NULL) == 0);
}

static void lock_mutex(void) { assert(pthread_mutex_lock(mutex) == 0); }
static void lock_c11(void) { assert(mtx_lock(&c11_mutex) == thrd_success); }
static void lock_to_read(void) { assert(pthread_rwlock_rdlock(&rwlock) == 0); }
static void lock_to_write(void) { assert(pthread_rwlock_wrlock(&rwlock) == 0); }
static void brief_mutex(void) { assert(pthread_mutex_unlock(mutex) == 0); }
static void brief_c11(void) { assert(mtx_unlock(&c11_mutex) == thrd_success); }
static void brief_rwlock(void) { assert(pthread_rwlock_unlock(&rwlock) == 0); }

static void lock_in_vain(void) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += HOLD_US * 1000L;
  deadline.tv_sec += deadline.tv_nsec / 1000000000;
  deadline.tv_nsec %= 1000000000;
  assert(pthread_mutex_timedlock(mutex, &deadline) == ETIMEDOUT);
}

static void culprit(void (*unlock)(void)) {
  usleep(HOLD_US);
  unlock();
}

static void contend(void (*hold)(void), void (*lock)(void), void (*unlock)(void), int count) {
  hold();
  while (count-- > 0)
    start_waiter(lock, unlock);
  culprit(unlock);
  join_waiters();
}

static void several(void) { contend(lock_mutex, lock_mutex, brief_mutex, 4); }
static void writer(void) { contend(lock_to_write, lock_to_read, brief_rwlock, 3); }

static void c11(void) {
  assert(mtx_init(&c11_mutex, mtx_plain) == thrd_success);
  contend(lock_c11, lock_c11, brief_c11, 2);
}

/* Short readers come and go while the long one keeps the writer out. */
static void readers(void) {
  lock_to_read();
  start_waiter(lock_to_write, brief_rwlock);
  for (int i = 0; i < 20; i++) {
    usleep(HOLD_US / 20);
    lock_to_read();
    brief_rwlock();
  }
  culprit(brief_rwlock);
  join_waiters();
}

static void signal_and_unlock(void) {
  pthread_cond_signal(&condition);
  brief_mutex();
}

static void await_condition(void) { pthread_cond_wait(&condition, mutex); }

static void through_condition(void) {
  lock_mutex();
  start_waiter(lock_mutex, signal_and_unlock);
  culprit(await_condition);
  brief_mutex();
  join_waiters();
}

/* Prints how long it held the lock, times the number of those who were still waiting. */
static void successor(void) {
  const long start_ns = now_ns(), others = 3 - waits;
  usleep(HOLD_US);
  printf("successor %ld\n", others * (now_ns() - start_ns));
  brief_mutex();
}

static void hand_overs(void) {
  lock_mutex();
  for (int i = 0; i < 3; i++)
    start_waiter(lock_mutex, successor);
  culprit(brief_mutex);
  join_waiters();
}

static void never_released(void) {
  lock_mutex();
  start_waiter(lock_in_vain, NULL);
  start_waiter(lock_in_vain, NULL);
  join_waiters();
}

static void timeouts(void) {
  never_released();
  culprit(brief_mutex);
}

static void killed(void) {
  several();
  never_released();
  raise(SIGKILL);
}

static void init_mutex(int (*set)(pthread_mutexattr_t *, int), int value) {
  pthread_mutexattr_t attributes;
  assert(pthread_mutexattr_init(&attributes) == 0 && set(&attributes, value) == 0);
  assert(pthread_mutex_init(mutex, &attributes) == 0);
}

static void recursive(void) {
  init_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
  lock_mutex();
  start_waiter(lock_mutex, brief_mutex);
  lock_mutex();
  usleep(HOLD_US);
  brief_mutex();
  culprit(brief_mutex);
  join_waiters();
}

static void *unlock_anothers(void *unused) {
  usleep(HOLD_US);
  assert(pthread_mutex_unlock(mutex) == EPERM);
  return unused;
}

static void refused(void) {
  pthread_t stranger;
  init_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
  lock_mutex();
  start_waiter(lock_mutex, brief_mutex);
  assert(pthread_mutex_lock(mutex) == EDEADLK);
  assert(pthread_create(&stranger, NULL, unlock_anothers, NULL) == 0);
  pthread_join(stranger, NULL);
  culprit(brief_mutex);
  join_waiters();
}

static void shared(void) {
  mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
               -1, 0);
  init_mutex(pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
  if (fork() == 0) {
    lock_mutex();
    _exit(0);
  }
  assert(wait(NULL) > 0);
  timed(lock_in_vain);
}

/* The child has the parent's lock, but not its waiter. */
static void forks(void) {
  int status;
  lock_mutex();
  start_waiter(lock_mutex, brief_mutex);
  if (fork() == 0) {
    waiter_count = 0;
    usleep(HOLD_US);
    brief_mutex();
    writer();
    _exit(0);
  }
  assert(wait(&status) > 0 && status == 0);
  culprit(brief_mutex);
  join_waiters();
}

/* With optimization this jumps to the unlock, so its frame is gone by then. */
__attribute__((noinline)) static void jumper(void) {
  static pthread_mutex_t inner[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
  assert(pthread_mutex_trylock(&own_mutex) == 0);
  for (int i = 0; i < 10; i++) {
    pthread_mutex_lock(&inner[0]);
    pthread_mutex_lock(&inner[1]);
    pthread_mutex_unlock(&inner[0]);
    pthread_mutex_unlock(&inner[1]);
  }
  start_waiter(lock_mutex, brief_mutex);
  usleep(HOLD_US);
  pthread_mutex_unlock(&own_mutex);
}

static void tail_call(void) {
  jumper();
  join_waiters();
}

static void api(void) {
  cpuprof_profile *profile = NULL;
  c11();
  if (cpuprof_set_rate(CPUPROF_HOLDERS, 1) != 0) {
    puts(cpuprof_last_error());
    return;
  }
  writer();
  assert(cpuprof_set_rate(CPUPROF_HOLDERS, 0) == 0);
  several();
  assert(cpuprof_snapshot(CPUPROF_HOLDERS, &profile) == 0);
  assert(cpuprof_profile_save(profile, "api.folded") == 0);
  cpuprof_profile_free(profile);
}

int main(int argc, char **argv) {
#define SCENE(name) {#name, name}
  static const struct {
    const char *name;
    void (*play)(void);
  } scenes[] = {SCENE(several),
                SCENE(writer),
                SCENE(c11),
                SCENE(readers),
                SCENE(through_condition),
                SCENE(hand_overs),
                SCENE(never_released),
                SCENE(timeouts),
                SCENE(killed),
                SCENE(recursive),
                SCENE(refused),
                SCENE(shared),
                SCENE(forks),
                SCENE(tail_call),
                SCENE(api)};
  for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
    if (strcmp(argv[1], scenes[i].name) == 0)
      scenes[i].play();
  printf("waits %ld\nwaited %ld\n", (long)waits, (long)waited_ns);
  return 0;
}
