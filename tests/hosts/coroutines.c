// Switches between coroutines on small guarded stacks, which move between threads and are unmapped.
// A profiler must not assume that a thread runs on its own stack, or on the one it saw last.
// expect: exit=0 hot=hot_coroutines:480
#include "host.h"

#include <ucontext.h>

enum { COROUTINES = 8, STACK_SIZE = 16 << 10, TURNS = 4 };

static ucontext_t scheduler, contexts[COROUTINES];
static int turns_taken;

HOT void hot_coroutines(void) { burn_ms(5); }

static void coroutine(int index) {
  for (;;) {
    hot_coroutines();
    turns_taken++;
    CHECK_SYS(swapcontext(&contexts[index], &scheduler) == 0);
  }
}

static void *schedule(void *unused) {
  for (int i = 0; i < COROUTINES; i++)
    CHECK_SYS(swapcontext(&scheduler, &contexts[i]) == 0);
  return unused;
}

static void create(int index) {
  CHECK_SYS(getcontext(&contexts[index]) == 0);
  contexts[index].uc_stack = (stack_t){map_guarded_stack(STACK_SIZE), 0, STACK_SIZE};
  makecontext(&contexts[index], (void (*)(void))coroutine, 1, index);
}

int main(void) {
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < COROUTINES; i++)
      create(i);
    for (int turn = 0; turn < TURNS; turn += 2) {
      schedule(NULL);
      run_threads(1, schedule);
    }
    for (int i = 0; i < COROUTINES; i++)
      CHECK_SYS(munmap(contexts[i].uc_stack.ss_sp, STACK_SIZE) == 0);
  }
  CHECK(turns_taken == 3 * TURNS * COROUTINES, "%d turns", turns_taken);
  say("all turns taken");
  return 0;
}
