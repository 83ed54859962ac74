// Forks from a constructor, a thread on its own stack, a loader callback and an exit handler.
// Each child starts a thread. A profiler must not hang there, or lose track of the stack.
// expect: exit=0 child=hot_fork_anywhere:200
#include "host.h"

#include <link.h>

enum { STACK_SIZE = 256 << 10 };

HOT void hot_fork_anywhere(void) { burn_ms(200); }

static void *work(void *unused) {
  burn_ms(10);
  return unused;
}

static void *fork_and_work(void *is_hot) {
  pid_t child = fork_mortal();
  if (child == 0) {
    run_threads(1, work);
    if (is_hot != NULL)
      hot_fork_anywhere();
    _exit(0);
  }
  expect_child(child, 0);
  say("child done");
  return NULL;
}

__attribute__((constructor)) static void fork_plainly(void) { fork_and_work(NULL); }

static int on_object(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)info, (void)size, (void)unused;
  fork_plainly();
  return 1;
}

int main(void) {
  pthread_attr_t attr;
  pthread_t thread;
  char *stack = map_guarded_stack(STACK_SIZE);
  pthread_attr_init(&attr);
  pthread_attr_setstack(&attr, stack, STACK_SIZE);
  CHECK(pthread_create(&thread, &attr, fork_and_work, stack) == 0, "pthread_create failed");
  join_thread(thread);
  CHECK_SYS(munmap(stack, STACK_SIZE) == 0);
  dl_iterate_phdr(on_object, NULL);
  atexit(fork_plainly);
  return 0;
}
