// Overflows its stack again and again, and recovers from a handler, as language runtimes do.
// A profiler's walk must cope with a stack pointer that lies in the guard page.
// expect: exit=0 hot=hot_stack_overflow:400
#include "host.h"

#include <setjmp.h>

static sigjmp_buf landing;

static void on_fault(int sig) { siglongjmp(landing, sig); }

static NOINLINE int descend(int depth) {
  volatile int frame[200];
  frame[0] = depth;
  return depth == INT_MAX ? 0 : descend(depth + 1) + frame[0];
}

static NOINLINE void overflow(void) {
  if (sigsetjmp(landing, 1) == 0)
    fail("returned %d", descend(0));
}

HOT void *hot_stack_overflow(void *unused) {
  stack_t stack = {.ss_sp = map_guarded_stack(1 << 16), .ss_size = 1 << 16};
  CHECK_SYS(sigaltstack(&stack, NULL) == 0);
  FOR_CPU_MS(400) {
    for (int i = 0; i < 100; i++)
      overflow();
  }
  return unused;
}

int main(void) {
  struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
  CHECK_SYS(sigaction(SIGSEGV, &action, NULL) == 0);
  join_thread(start_thread(hot_stack_overflow, NULL, 128 << 10));
  say("recovered");
  return 0;
}
