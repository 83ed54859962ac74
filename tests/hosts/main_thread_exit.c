// The main thread calls pthread_exit; the process ends when its one worker returns.
// A profiler must not keep the process alive with a thread of its own, and must find the
// mappings and the executable although the first thread is gone.
// expect: exit=0 hot=hot_main_thread_exit:600
#include "host.h"

static pthread_t main_thread;

HOT void hot_main_thread_exit(void) { burn_ms(600); }

static void *worker(void *unused) {
  join_thread(main_thread);
  hot_main_thread_exit();
  say("worker done");
  return unused;
}

static void at_end(void) { say("exit handler ran"); }

int main(void) {
  atexit(at_end);
  main_thread = pthread_self();
  start_thread(worker, NULL, 0);
  pthread_exit(NULL);
}
