// Keeps 500 threads alive under a limit of 64 descriptors, and opens 40 files meanwhile.
// A profiler must sample threads that each get little CPU time, and must not use up the
// program's descriptors by keeping one for every thread.
// expect: exit=0 hot=hot_many_threads:870
#include "host.h"

#include <sys/resource.h>

enum { THREADS = 500, FILES = 40 };

static pthread_barrier_t barrier;

HOT void hot_many_threads(void) { burn_us(1600); }

static void *worker(void *unused) {
  pthread_barrier_wait(&barrier); // all started
  hot_many_threads();
  pthread_barrier_wait(&barrier); // all worked
  pthread_barrier_wait(&barrier); // files opened
  return unused;
}

int main(void) {
  static pthread_t threads[THREADS];
  int files[FILES];
  struct rlimit limit = {64, 64};
  CHECK_SYS(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++)
    threads[i] = start_thread(worker, NULL, 256 << 10);
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < FILES; i++) {
    files[i] = open("/dev/null", O_RDONLY);
    CHECK(files[i] >= 0, "opening file %d: %s", i, strerror(errno));
  }
  for (int i = 0; i < FILES; i++)
    close(files[i]);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < THREADS; i++)
    join_thread(threads[i]);
  say("500 threads joined");
  return 0;
}
