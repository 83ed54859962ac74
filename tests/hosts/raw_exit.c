// Works and then leaves by _exit, so no exit handler or destructor runs.
// A profiler must save its samples some other way, keep the status, and not flush the
// program's buffered output.
// expect: exit=5 hot=hot_raw_exit:600
#include "host.h"

HOT void hot_raw_exit(void) { burn_ms(600); }

static void must_not_run(void) { fail("an exit handler ran"); }

int main(void) {
  atexit(must_not_run);
  hot_raw_exit();
  say("leaving");
  printf("this stays in the buffer");
  _exit(5);
}
