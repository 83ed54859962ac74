/* Prints what the corners of each lock do. It must print the same with and without the wrappers. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOW(call) (errno = EDOM, show(#call, call))

static void show(const char *call, int result) {
  const int error = errno;
  printf("%s: %s, errno %s\n", call,
         result > 0 ? strerrorname_np(result)
         : result   ? "-1"
                    : "0",
         strerrorname_np(error));
}

static const struct timespec past = {0, 0}, bad = {0, -1};
static pthread_mutex_t *mutex; /* in shared memory */
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;

static void *run_thread(void *(*routine)(void *), void *argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, routine, argument) != 0 || pthread_join(thread, &argument) != 0)
    abort();
  return argument;
}

static void make_mutex(int type, int robustness, int protocol) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  pthread_mutexattr_setprotocol(&attributes, protocol);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  printf("-- type %d, robust %d, protocol %d\n", type, robustness, protocol);
  SHOW(pthread_mutex_init(mutex, &attributes));
}

static void *lock_and_end(void *unused) { return SHOW(pthread_mutex_lock(mutex)), unused; }

static void *find_it_taken(void *unused) {
  SHOW(pthread_mutex_timedlock(mutex, &past));
  SHOW(pthread_mutex_timedlock(mutex, &bad));
  return unused;
}

static void lose_the_owner(void) {
  run_thread(lock_and_end, NULL);
  SHOW(pthread_mutex_lock(mutex));
  SHOW(pthread_mutex_consistent(mutex));
  SHOW(pthread_mutex_unlock(mutex));
  run_thread(lock_and_end, NULL);
  SHOW(pthread_mutex_timedlock(mutex, &past));
  SHOW(pthread_mutex_unlock(mutex));
  SHOW(pthread_mutex_lock(mutex));
  SHOW(pthread_mutex_lock(mutex));
  run_thread(lock_and_end, NULL);
}

static void use_mutex(int type, int robustness, int protocol) {
  make_mutex(type, robustness, protocol);
  SHOW(pthread_mutex_clocklock(mutex, CLOCK_THREAD_CPUTIME_ID, &past));
  SHOW(pthread_mutex_timedlock(mutex, &bad));
  run_thread(find_it_taken, NULL);
  if (type != PTHREAD_MUTEX_NORMAL)
    SHOW(pthread_mutex_lock(mutex));
  SHOW(pthread_mutex_unlock(mutex));
  if (type != PTHREAD_MUTEX_NORMAL)
    SHOW(pthread_mutex_unlock(mutex));
  if (robustness == PTHREAD_MUTEX_ROBUST)
    lose_the_owner();
}

static void share_with_a_child(void) {
  int status;
  make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
  pthread_mutex_lock(mutex);
  if (fork() == 0)
    _exit(pthread_mutex_lock(mutex) + pthread_mutex_unlock(mutex));
  usleep(20000);
  pthread_mutex_unlock(mutex);
  wait(&status);
  SHOW(status);
}

static void *write_once(void *unused) {
  pthread_rwlock_wrlock(&rwlock);
  pthread_rwlock_unlock(&rwlock);
  return unused;
}

static void use_rwlock(void) {
  pthread_t writer;
  SHOW(pthread_rwlock_timedrdlock(&rwlock, &bad));
  SHOW(pthread_rwlock_timedwrlock(&rwlock, &bad));
  SHOW(pthread_rwlock_clockrdlock(&rwlock, CLOCK_THREAD_CPUTIME_ID, &past));
  SHOW(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &past));
  SHOW(pthread_rwlock_rdlock(&rwlock));
  SHOW(pthread_rwlock_wrlock(&rwlock));
  SHOW(pthread_rwlock_unlock(&rwlock));
  SHOW(pthread_rwlock_rdlock(&rwlock));
  pthread_create(&writer, NULL, write_once, NULL);
  while (pthread_rwlock_tryrdlock(&rwlock) == 0)
    pthread_rwlock_unlock(&rwlock), usleep(100);
  SHOW(pthread_rwlock_timedrdlock(&rwlock, &past)); /* the writer comes first */
  SHOW(pthread_timedjoin_np(writer, NULL, &past));
  SHOW(pthread_rwlock_unlock(&rwlock));
  SHOW(pthread_join(writer, NULL));
  SHOW(pthread_join(pthread_self(), NULL));
}

static void ignore(int number) { (void)number; }

static void use_semaphore(void) {
  sem_init(&semaphore, 0, 1);
  SHOW(sem_timedwait(&semaphore, &bad));
  SHOW(sem_clockwait(&semaphore, CLOCK_THREAD_CPUTIME_ID, &past));
  SHOW(sem_timedwait(&semaphore, &past));
  SHOW(sem_timedwait(&semaphore, &past));
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
  SHOW(sem_wait(&semaphore));
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void clean_up(void *unused) {
  (void)unused;
  SHOW(pthread_mutex_unlock(mutex));
}

static void *wait_while_cancelled(void *way) {
  sem_init(&semaphore, 0, 1);
  pthread_mutex_lock(mutex);
  pthread_cleanup_push(clean_up, NULL);
  pthread_cancel(pthread_self());
  if (strcmp(way, "sem_wait") == 0)
    sem_wait(&semaphore);
  else if (strcmp(way, "sem_timedwait") == 0)
    sem_timedwait(&semaphore, &past);
  else if (strcmp(way, "sem_clockwait") == 0)
    sem_clockwait(&semaphore, CLOCK_MONOTONIC, &past);
  else if (strcmp(way, "pthread_cond_wait") == 0)
    pthread_cond_wait(&condition, mutex);
  else /* no cancellation point, though it is recorded */
    pthread_mutex_timedlock(mutex, &past);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  pthread_cleanup_pop(1);
  return NULL;
}

static void cancel_waits(void) {
  static char ways[][24] = {"sem_wait", "sem_timedwait", "sem_clockwait", "pthread_cond_wait",
                            "pthread_mutex_timedlock"};
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
    const void *result = run_thread(wait_while_cancelled, ways[i]);
    int value;
    sem_getvalue(&semaphore, &value);
    printf("%s: %s, %d left\n", ways[i], result == PTHREAD_CANCELED ? "cancelled" : "ran", value);
  }
}

#if defined(__x86_64__)
__typeof__(pthread_cond_timedwait) old_timedwait;
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");

/* The old condition is one pointer, to a new one that its first use allocates. */
static void use_old_condition(void) {
  static union {
    pthread_cond_t whole;
    void *words[6];
  } old;
  SHOW(old_timedwait(&old.whole, mutex, &past));
  SHOW(old.words[0] == NULL || old.words[1] != NULL);
}
#else
static void use_old_condition(void) {}
#endif

int main(void) {
  static const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE,
                              PTHREAD_MUTEX_ERRORCHECK};
  setvbuf(stdout, NULL, _IOLBF, 0);
  mutex = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  for (size_t i = 0; i < 12; i++)
    use_mutex(types[i % 3], i / 3 % 2 ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED,
              i / 6 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
  share_with_a_child();
  use_rwlock();
  use_semaphore();
  cancel_waits();
  pthread_mutex_lock(mutex);
  SHOW(pthread_cond_timedwait(&condition, mutex, &bad));
  SHOW(pthread_cond_clockwait(&condition, mutex, CLOCK_MONOTONIC, &past));
  use_old_condition();
  return 0;
}
