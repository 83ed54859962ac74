// Cleans up in a handler and raises the signal again, after SA_RESETHAND or after signal().
// A profiler must save its samples, and the process must die of that signal.
// expect: exit=143 hot=hot_reraise:250 child=hot_reraise_child:250
#include "host.h"

HOT void hot_reraise(void) { burn_ms(250); }

HOT void hot_reraise_child(void) { burn_ms(250); }

static void on_signal(int sig) {
  say("cleaning up");
  if (sig == SIGINT)
    signal(sig, SIG_DFL);
  raise(sig);
}

static void die_of(int sig, int flags) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};
  CHECK_SYS(sigaction(sig, &action, NULL) == 0);
  raise(sig);
  fail("still alive after signal %d", sig);
}

int main(void) {
  int status;
  pid_t child = fork_mortal();
  if (child == 0) {
    hot_reraise_child();
    die_of(SIGINT, 0);
  }
  CHECK_SYS(waitpid(child, &status, 0) == child);
  CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT, "the child did not die of SIGINT");
  hot_reraise();
  die_of(SIGTERM, SA_RESETHAND);
}
