// A library with a thread pool ends its threads in a fork handler, as OpenBLAS does, and registers
// it before the profiler is loaded. A profiler must then hold no lock that an ending thread needs.
// expect: exit=0 hot=hot_fork_joins_pool:200
#include "host.h"

#include <semaphore.h>

static sem_t stop;
static pthread_t worker;

HOT void hot_fork_joins_pool(void) { burn_ms(20); }

static void *do_nothing(void *unused) { return unused; }

static void *wait_for_stop(void *unused) {
  while (sem_wait(&stop) != 0)
    continue;
  signal(SIGTERM, SIG_DFL);
  join_thread(start_thread(do_nothing, NULL, 0));
  return unused;
}

static void end_pool(void) {
  sem_post(&stop);
  join_thread(worker);
}

static void register_early(void) { pthread_atfork(end_pool, NULL, NULL); }

__attribute__((section(".preinit_array"), used)) static void (*early)(void) = register_early;

int main(void) {
  sem_init(&stop, 0, 0);
  for (int i = 0; i < 10; i++) {
    worker = start_thread(wait_for_stop, NULL, 0);
    hot_fork_joins_pool();
    const pid_t child = fork_mortal();
    if (child == 0)
      _exit(3);
    expect_child(child, 3);
  }
  say("the pool ended before each fork");
  return 0;
}
