// A fork handler older than the profiler's takes a mutex that busy threads allocate under. It runs
// while the profiler's locks are held, so a thread that has the mutex must not wait for those.
// expect: exit=0 hot=hot_fork_handler_lock:200
#include "host.h"

#include <stdatomic.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_done;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }
static void register_handlers(void) { pthread_atfork(lock, unlock, unlock); }

__attribute__((section(".preinit_array"),
               used)) static void (*const early)(void) = register_handlers;

static void *contend(void *unused) {
  while (!is_done) {
    lock();
    void *volatile block = malloc(100000);
    usleep(100);
    free(block);
    unlock();
    usleep(100);
  }
  return unused;
}

HOT void hot_fork_handler_lock(void) { burn_ms(200); }

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    CHECK(pthread_create(&threads[i], NULL, contend, NULL) == 0, "pthread_create");
  for (int i = 0; i < 20; i++) {
    usleep(2000);
    pid_t child = fork_mortal();
    if (child == 0)
      _exit(0);
    expect_child(child, 0);
  }
  is_done = 1;
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  hot_fork_handler_lock();
  say("forked");
  return 0;
}
