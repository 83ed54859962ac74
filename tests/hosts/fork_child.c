// The parent works, forks a child that works and calls exit, then works some more.
// A profiler must sample the child too and keep the two profiles apart.
// expect: exit=0 hot=hot_fork_child:500 child=hot_fork_child_child:500
#include "host.h"

HOT void hot_fork_child(void) { burn_ms(250); }

HOT void hot_fork_child_child(void) { burn_ms(500); }

int main(void) {
  hot_fork_child();
  pid_t child = fork_mortal();
  if (child == 0) {
    hot_fork_child_child();
    say("child done");
    exit(0);
  }
  expect_child(child, 0);
  hot_fork_child();
  say("parent done");
  return 0;
}
