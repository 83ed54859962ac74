// Threads call backtrace and dl_iterate_phdr without pause; the callback takes a program lock.
// A profiler must not wait for the loader's lock in its signal handler: the interrupted thread
// may be half way into that lock, or may hold the one that its owner is waiting for.
// expect: exit=0 hot=hot_phdr_storm:750
#include "host.h"

#include <execinfo.h>
#include <link.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static int count_object(struct dl_phdr_info *info, size_t size, void *count) {
  (void)size;
  pthread_mutex_lock(&table_lock);
  *(int *)count += info->dlpi_phnum > 0;
  pthread_mutex_unlock(&table_lock);
  return 0;
}

HOT void *hot_phdr_storm(void *unused) {
  FOR_CPU_MS(250) {
    for (int i = 0; i < 500; i++) {
      void *frames[32];
      int objects = 0;
      dl_iterate_phdr(count_object, &objects);
      CHECK(objects >= 3, "only %d loaded objects", objects);
      pthread_mutex_lock(&table_lock);
      spin(500);
      pthread_mutex_unlock(&table_lock);
      CHECK(backtrace(frames, COUNT(frames)) >= 2, "the backtrace is too short");
    }
  }
  return unused;
}

int main(void) {
  run_threads(3, hot_phdr_storm);
  say("all walks complete");
  return 0;
}
