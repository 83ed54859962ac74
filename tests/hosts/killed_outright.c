// Works for two seconds and is killed by SIGKILL, while a child does the same and crashes.
// A profiler's files must be whole, have names, and lack at most the last second.
// expect: exit=137 hot=hot_killed_outright:700-2300 child=hot_killed_outright_child:700-2300
#include "host.h"

HOT void hot_killed_outright(void) { burn_ms(2000); }

HOT void hot_killed_outright_child(void) { burn_ms(2000); }

int main(void) {
  pid_t child = fork();
  if (child == 0) {
    hot_killed_outright_child();
    raise(SIGSEGV);
  }
  hot_killed_outright();
  expect_child(child, 128 + SIGSEGV);
  say("child crashed");
  raise(SIGKILL);
}
