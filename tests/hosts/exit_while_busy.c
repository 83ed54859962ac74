// Calls exit from a worker while other threads compute, allocate and start more threads.
// A profiler must finish its file without waiting for them or freeing what they still use.
// expect: exit=3 hot=hot_exit_while_busy:300
#include "host.h"

HOT void hot_exit_while_busy(void) { burn_ms(300); }

static void *allocate(void *unused) {
  for (size_t size = 1; size < 1 << 20; size *= 2) {
    void *volatile block = malloc(size);
    free(block);
  }
  return unused;
}

static void *churn(void *unused) {
  for (;;)
    run_threads(2, allocate);
  return unused;
}

static void *leave(void *unused) {
  (void)unused;
  hot_exit_while_busy();
  start_thread(churn, NULL, 0);
  burn_ms(30);
  printf("flushed by exit\n");
  exit(3);
}

int main(void) {
  start_thread(leave, NULL, 0);
  churn(NULL);
}
