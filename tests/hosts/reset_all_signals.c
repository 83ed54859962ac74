// Sets every signal to its default, and then ignores every signal, as daemons and shells do.
// A profiler must go on sampling, and show the program the actions that it set.
// expect: exit=0 hot=hot_reset_all_signals:400
#include "host.h"

HOT void hot_reset_all_signals(void) { burn_ms(200); }

static void replace_all(sighandler_t old, sighandler_t new) {
  for (int sig = 1; sig < NSIG; sig++) {
    sighandler_t found = signal(sig, new);
    CHECK(found == old || found == SIG_ERR, "signal %d had a handler", sig);
  }
}

int main(void) {
  replace_all(SIG_DFL, SIG_DFL);
  hot_reset_all_signals();
  replace_all(SIG_DFL, SIG_IGN);
  hot_reset_all_signals();
  raise(SIGTERM);
  raise(SIGPROF);
  replace_all(SIG_IGN, SIG_DFL);
  say("actions as set");
  return 0;
}
