// Catches every signal with one handler that counts, as crash reporters and editors do.
// A profiler must deliver the SIGPROF that the program sends, and none of its own.
// expect: exit=0
#include "host.h"

static volatile sig_atomic_t caught, last_value;

static void on_signal(int sig, siginfo_t *info, void *context) {
  CHECK(sig == SIGPROF && context != NULL, "caught signal %d", sig);
  caught++;
  last_value = info->si_value.sival_int;
}

int main(void) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  for (int sig = 1; sig < NSIG; sig++)
    sigaction(sig, &action, NULL);
  for (int i = 1; i <= 20; i++) {
    burn_ms(10);
    CHECK_SYS(sigqueue(getpid(), SIGPROF, (union sigval){.sival_int = i}) == 0);
    CHECK(caught == i && last_value == i, "%d signals caught of %d sent", caught, i);
  }
  say("caught only its own");
  return 0;
}
