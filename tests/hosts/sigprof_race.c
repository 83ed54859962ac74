// In many new processes, blocks SIGPROF, works, sends that signal to itself and waits for it.
// A signal of the profiler's that comes just as it learns of this must not be the one received.
// expect: exit=0
#include "host.h"

enum { CHILDREN = 100 };

static void send_and_take(void) {
  sigset_t only;
  siginfo_t info;
  sigemptyset(&only);
  sigaddset(&only, SIGPROF);
  sigprocmask(SIG_BLOCK, &only, NULL);
  burn_ms(10);
  CHECK_SYS(kill(getpid(), SIGPROF) == 0);
  CHECK(sigwaitinfo(&only, &info) == SIGPROF && info.si_code == SI_USER, "it got the code %d",
        info.si_code);
}

int main(void) {
  for (int i = 0; i < CHILDREN; i++) {
    const pid_t child = fork_mortal();
    if (child == 0) {
      send_and_take();
      raise(SIGKILL); // The child has nothing to save.
    }
    expect_child(child, 128 + SIGKILL);
  }
  say("each child got its own signal");
  return 0;
}
