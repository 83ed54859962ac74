// Restores the default action of SIGPROF through older calls, which bypass the public sigaction.
// A profiler must not be left sending a signal that now ends the process.
// expect: exit=0 hot=hot_old_signal_calls:400
#include "host.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t bsd_signal(int sig, sighandler_t handler);

HOT void hot_old_signal_calls(void) { burn_ms(80); }

int main(void) {
  sighandler_t (*const calls[])(int, sighandler_t) = {sigset, bsd_signal, sysv_signal, ssignal};
  for (int i = 0; i < COUNT(calls); i++) {
    CHECK(calls[i](SIGPROF, SIG_DFL) == SIG_DFL, "call %d found a handler", i);
    hot_old_signal_calls();
  }
  CHECK(sigset(SIGPROF, SIG_HOLD) == SIG_DFL, "the signal was held already");
  hot_old_signal_calls();
  CHECK(sigset(SIGPROF, SIG_DFL) == SIG_HOLD, "the signal was not held");
  say("survived");
  return 0;
}
