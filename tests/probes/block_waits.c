/* Waits in every way that is wrapped, and prints for each: function, kind, count, nanoseconds. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <cpuprof.h>

enum { ROUNDS = 3, HOLD_US = 25000, BRIEF_WAITS = 6000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, robust;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static pthread_t partner;
static struct timespec far; /* on any clock */
static atomic_bool is_ready, is_waiting;

static long long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static bool main_thread_sleeps(void) {
  char text[256] = "";
  FILE *file = fopen("/proc/self/stat", "r");
  if (file == NULL || fgets(text, sizeof text, file) == NULL)
    abort();
  fclose(file);
  return strstr(text, ") S ") != NULL;
}

/* The partner's part: lets the main thread begin its wait, and then keeps it waiting. */
static void hold(void) {
  is_ready = true;
  while (!is_waiting || !main_thread_sleeps())
    usleep(200);
  usleep(HOLD_US);
}

#define PARTNER(name, ...)                                                                         \
  static void *name(void *unused) {                                                                \
    __VA_ARGS__;                                                                                   \
    return unused;                                                                                 \
  }

PARTNER(hold_mutex, pthread_mutex_lock(&mutex), hold(), pthread_mutex_unlock(&mutex))
PARTNER(hold_robust, pthread_mutex_lock(&robust), hold(), pthread_mutex_unlock(&robust))
PARTNER(hold_c11, mtx_lock(&c11_mutex), hold(), mtx_unlock(&c11_mutex))
PARTNER(hold_rwlock, pthread_rwlock_wrlock(&rwlock), hold(), pthread_rwlock_unlock(&rwlock))
PARTNER(signal_condition, hold(), pthread_cond_signal(&condition))
PARTNER(signal_c11, hold(), cnd_signal(&c11_condition))
PARTNER(post, hold(), sem_post(&semaphore))
PARTNER(arrive, hold(), pthread_barrier_wait(&barrier))
PARTNER(end, hold())

#define MUTEX(call) call, pthread_mutex_unlock(&mutex)
#define RWLOCK(call) call, pthread_rwlock_unlock(&rwlock)
#define C11(call) call, mtx_unlock(&c11_mutex)
#define CONDITION(call) pthread_mutex_lock(&mutex), MUTEX(call)
#define MONO CLOCK_MONOTONIC

// clang-format off
#define WAYS(X)                                                                                    \
  X(lock, mutex, hold_mutex, MUTEX(pthread_mutex_lock(&mutex)))                                    \
  X(timedlock, mutex, hold_mutex, MUTEX(pthread_mutex_timedlock(&mutex, &far)))                    \
  X(clocklock, mutex, hold_mutex, MUTEX(pthread_mutex_clocklock(&mutex, MONO, &far)))              \
  X(robust, mutex, hold_robust, pthread_mutex_lock(&robust), pthread_mutex_unlock(&robust))        \
  X(mtx, mutex, hold_c11, C11(mtx_lock(&c11_mutex)))                                               \
  X(timedmtx, mutex, hold_c11, C11(mtx_timedlock(&c11_mutex, &far)))                               \
  X(rd, rwlock, hold_rwlock, RWLOCK(pthread_rwlock_rdlock(&rwlock)))                               \
  X(wr, rwlock, hold_rwlock, RWLOCK(pthread_rwlock_wrlock(&rwlock)))                               \
  X(timedrd, rwlock, hold_rwlock, RWLOCK(pthread_rwlock_timedrdlock(&rwlock, &far)))               \
  X(timedwr, rwlock, hold_rwlock, RWLOCK(pthread_rwlock_timedwrlock(&rwlock, &far)))               \
  X(clockrd, rwlock, hold_rwlock, RWLOCK(pthread_rwlock_clockrdlock(&rwlock, MONO, &far)))         \
  X(clockwr, rwlock, hold_rwlock, RWLOCK(pthread_rwlock_clockwrlock(&rwlock, MONO, &far)))         \
  X(cond, condition, signal_condition, CONDITION(pthread_cond_wait(&condition, &mutex)))           \
  X(timedcond, condition, signal_condition,                                                        \
    CONDITION(pthread_cond_timedwait(&condition, &mutex, &far)))                                   \
  X(clockcond, condition, signal_condition,                                                        \
    CONDITION(pthread_cond_clockwait(&condition, &mutex, MONO, &far)))                             \
  X(cnd, condition, signal_c11, mtx_lock(&c11_mutex), C11(cnd_wait(&c11_condition, &c11_mutex)))   \
  X(timedcnd, condition, signal_c11, mtx_lock(&c11_mutex),                                         \
    C11(cnd_timedwait(&c11_condition, &c11_mutex, &far)))                                          \
  X(sem, semaphore, post, sem_wait(&semaphore))                                                    \
  X(timedsem, semaphore, post, sem_timedwait(&semaphore, &far))                                    \
  X(clocksem, semaphore, post, sem_clockwait(&semaphore, MONO, &far))                              \
  X(barrier, barrier, arrive, pthread_barrier_wait(&barrier))                                      \
  X(join, join, end, pthread_join(partner, NULL))                                                  \
  X(timedjoin, join, end, pthread_timedjoin_np(partner, NULL, &far))                               \
  X(clockjoin, join, end, pthread_clockjoin_np(partner, NULL, MONO, &far))                         \
  X(thrd, join, end, thrd_join(partner, NULL))
// clang-format on

#define DEFINE_WAY(name, kind, other, ...)                                                         \
  __attribute__((noinline)) static long long wait_##name(void) {                                   \
    const long long start_ns = now_ns();                                                           \
    is_waiting = true;                                                                             \
    __VA_ARGS__;                                                                                   \
    return now_ns() - start_ns;                                                                    \
  }
WAYS(DEFINE_WAY)

#define LIST_WAY(name, kind, other, ...) {"wait_" #name, #kind, other, wait_##name},
static const struct way {
  const char *name, *kind;
  void *(*partner)(void *);
  long long (*wait)(void);
} ways[] = {WAYS(LIST_WAY)};

static void measure(const struct way *way) {
  long long total_ns = 0;
  for (int round = 0; round < ROUNDS; round++) {
    is_ready = is_waiting = false;
    if (pthread_create(&partner, NULL, way->partner, NULL) != 0)
      abort();
    while (!is_ready)
      usleep(100);
    total_ns += way->wait();
    if (way->partner != end)
      pthread_join(partner, NULL);
  }
  printf("%s %s %d %lld\n", way->name, way->kind, ROUNDS, total_ns);
}

__attribute__((noinline)) static void never_waits(void) {
  for (int i = 0; i < 1000; i++) {
    MUTEX(pthread_mutex_lock(&mutex));
    RWLOCK(pthread_rwlock_rdlock(&rwlock));
    pthread_mutex_lock(&robust), pthread_mutex_unlock(&robust);
    sem_post(&semaphore), sem_wait(&semaphore);
  }
}

/* Waits that time out, well below the rate at which the test samples them. */
__attribute__((noinline)) static void wait_briefly(void) {
  const long long start_ns = now_ns();
  for (int i = 0; i < BRIEF_WAITS; i++) {
    const long long end_ns = now_ns() + 50000;
    sem_clockwait(&semaphore, MONO, &(struct timespec){end_ns / 1000000000, end_ns % 1000000000});
  }
  printf("wait_briefly semaphore %d %lld\n", BRIEF_WAITS, now_ns() - start_ns);
}

static int wait_on_both_sides_of_a_fork(void) {
  int status = 0;
  measure(&ways[0]);
  fflush(stdout);
  if (fork() == 0)
    measure(&ways[1]);
  else
    wait(&status);
  return status != 0;
}

static int save_contention(void) {
  cpuprof_profile *profile = NULL;
  measure(&ways[1]); /* before there is a rate */
  if (cpuprof_set_rate(CPUPROF_BLOCK, 1) != 0)
    return puts(cpuprof_last_error()), EXIT_FAILURE;
  measure(&ways[0]), measure(&ways[6]), measure(&ways[12]);
  cpuprof_set_rate(CPUPROF_BLOCK, 0);
  measure(&ways[3]);
  const bool failed =
      cpuprof_snapshot_with(CPUPROF_BLOCK, CPUPROF_ONLY_CONTENTION, &profile) != 0 ||
      cpuprof_profile_save(profile, "contention.folded") != 0;
  cpuprof_profile_free(profile);
  return failed;
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&robust, &attributes);
  pthread_barrier_init(&barrier, NULL, 2);
  sem_init(&semaphore, 0, 0);
  mtx_init(&c11_mutex, mtx_timed);
  cnd_init(&c11_condition);
  far.tv_sec = time(NULL) + 3600;
  if (strcmp(mode, "fork") == 0)
    return wait_on_both_sides_of_a_fork();
  if (strcmp(mode, "contention") == 0)
    return save_contention();
  if (strcmp(mode, "brief") == 0)
    return wait_briefly(), 0;
  never_waits();
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
    measure(&ways[i]);
  return 0;
}
