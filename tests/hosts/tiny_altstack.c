// Has an alternate stack of the least size that the kernel takes, which it never uses.
// A signal frame may not fit there, so a profiler must sample it on another stack.
// expect: exit=0 hot=work:400
#include "host.h"

enum { SIZE = 2048 };

HOT void *work(void *unused) {
  stack_t current, tiny = {.ss_sp = map_guarded_stack(1 << 16), .ss_size = SIZE};
  while (sigaltstack(&tiny, NULL) != 0 && errno == ENOMEM)
    tiny.ss_size += 512;
  burn_ms(150);
  CHECK_SYS(sigaltstack(NULL, &current) == 0);
  CHECK(current.ss_sp == tiny.ss_sp && current.ss_size == tiny.ss_size, "the stack was replaced");
  tiny.ss_flags = SS_DISABLE;
  CHECK_SYS(sigaltstack(&tiny, NULL) == 0);
  burn_ms(50);
  return unused;
}

int main(void) {
  run_threads(1, work);
  work(NULL);
  say("survived");
  return 0;
}
