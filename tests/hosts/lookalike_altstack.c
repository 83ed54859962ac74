// Has alternate signal stacks that end all over a page, before zeros or a guard. A profiler that
// keeps data beside its own stack must take none of these for that.
// expect: exit=0 hot=hot_lookalike:320
#include "host.h"

enum { SIZE = 64 << 10, STEP = 128 };

HOT void hot_lookalike(void) { burn_ms(10); }

static void *try_every_end(void *unused) {
  char *memory = map_guarded_stack((size_t)2 * SIZE);
  CHECK_SYS(mprotect(memory + SIZE, SIZE, PROT_NONE) == 0);
  for (size_t short_by = 0; short_by < 4096; short_by += STEP) {
    const stack_t stack = {.ss_sp = memory, .ss_size = SIZE - short_by};
    memset(memory + SIZE - short_by, 0, short_by);
    CHECK_SYS(sigaltstack(&stack, NULL) == 0);
    hot_lookalike();
  }
  return unused;
}

int main(void) {
  join_thread(start_thread(try_every_end, NULL, 0));
  say("every stack served");
  return 0;
}
