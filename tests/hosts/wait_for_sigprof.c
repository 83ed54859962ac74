// Blocks SIGPROF, sends it to itself, and takes it by sigwait, signalfd and sigsuspend in turn.
// A profiler must leave that signal pending, and add none.
// expect: exit=0
#include "host.h"

#include <sys/signalfd.h>

static sigset_t only;
static volatile sig_atomic_t caught;

static void on_signal(int sig) { caught += sig == SIGPROF; }

static void send_and_work(void) {
  sigset_t pending;
  burn_ms(30);
  CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGPROF), "a stray SIGPROF is pending");
  CHECK_SYS(kill(getpid(), SIGPROF) == 0);
  burn_ms(30);
  CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGPROF), "SIGPROF is not pending");
}

int main(void) {
  sigset_t none;
  siginfo_t info;
  struct signalfd_siginfo record;
  sigemptyset(&none);
  sigaddset(&only, SIGPROF);
  sigprocmask(SIG_BLOCK, &only, NULL);
  alarm(20);

  send_and_work();
  CHECK(sigwaitinfo(&only, &info) == SIGPROF && info.si_code == SI_USER, "sigwaitinfo failed");

  int fd = signalfd(-1, &only, 0);
  send_and_work();
  CHECK(read(fd, &record, sizeof record) > 0 && record.ssi_code == SI_USER, "signalfd failed");

  signal(SIGPROF, on_signal);
  send_and_work();
  CHECK(caught == 0, "the handler ran while blocked");
  sigsuspend(&none);
  CHECK(caught == 1, "the handler ran %d times", caught);
  say("each signal arrived once");
  return 0;
}
