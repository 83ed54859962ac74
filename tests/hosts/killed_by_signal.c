// Works, has a child die of SIGINT, and dies of SIGTERM itself, both by the default action.
// A profiler should save its samples, but each process must still die of that same signal.
// expect: exit=143 hot=hot_killed_by_signal:600
#include "host.h"

HOT void hot_killed_by_signal(long ms) { burn_ms(ms); }

static void die_of(int sig) {
  struct sigaction action;
  CHECK_SYS(sigaction(sig, NULL, &action) == 0);
  if (action.sa_handler == SIG_IGN) // as in a background job
    signal(sig, SIG_DFL);
  CHECK_SYS(kill(getpid(), sig) == 0);
  sleep(1);
  fail("still alive after signal %d", sig);
}

int main(void) {
  int status;
  pid_t child = fork_mortal();
  if (child == 0) {
    burn_ms(100);
    die_of(SIGINT);
  }
  CHECK_SYS(waitpid(child, &status, 0) == child);
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT, "the child did not die of SIGINT");
  say("child died of SIGINT");
  hot_killed_by_signal(600);
  say("sending SIGTERM");
  die_of(SIGTERM);
}
