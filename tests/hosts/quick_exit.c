// Leaves by quick_exit, which runs no destructor and calls libc's _exit directly.
// A profiler must save its samples all the same.
// expect: exit=4 hot=hot_quick_exit:300
#include "host.h"

HOT void hot_quick_exit(void) { burn_ms(300); }

static void at_end(void) { say("quick handler ran"); }

int main(void) {
  at_quick_exit(at_end);
  hot_quick_exit();
  quick_exit(4);
}
