// Children end from a signal handler that most likely interrupted malloc with its lock held.
// A profiler must save its samples there without the allocator, and on a small stack.
// expect: exit=0 child=hot_exit_in_malloc:200
#include "allocate.h"
#include "old_libc.h"

static int way;

HOT void hot_exit_in_malloc(void) { burn_ms(200); }

static void on_alarm(int sig) {
  (void)sig;
  if (way == 0)
    exit(8); // NOLINT(bugprone-signal-handler,cert-sig30-c): the subject
  if (way == 1)
    _exit(8);
  raise(SIGTERM);
}

static void *idle(void *unused) { return unused; }

int main(void) {
  struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_ONSTACK};
  stack_t stack = {.ss_size = 3 * signal_frame_size() + 4096};
  stack.ss_sp = map_guarded_stack(stack.ss_size);
  CHECK_SYS(sigaltstack(&stack, NULL) == 0 && sigaction(SIGALRM, &action, NULL) == 0);
  run_threads(1, idle); // From now on malloc takes its locks.
  for (int i = 0; i < 15; i++) {
    way = i % 3;
    pid_t child = fork_mortal();
    if (child == 0) {
      if (i == 0)
        hot_exit_in_malloc();
      ualarm(10000, 0);
      allocate_for_ms(4000);
      fail("no alarm");
    }
    expect_child(child, way == 2 ? 128 + SIGTERM : 8);
  }
  say("all children ended");
  return 0;
}
