// Has handlers that need 224 KiB of stack. One asks for an alternate stack, though none was set up.
// A profiler that makes them run on a stack of its own must give them the room that it promises.
// expect: exit=0 hot=hot_roomy_handler:300
#include "host.h"

static volatile sig_atomic_t caught;

static void on_signal(int sig) {
  volatile char room[224 << 10];
  for (size_t i = sizeof room; i > 0; i -= 64)
    room[i - 1] = (char)sig;
  burn_ms(10);
  caught += room[63] == sig;
}

HOT void *hot_roomy_handler(void *unused) {
  raise(SIGUSR1);
  raise(SIGPROF);
  burn_ms(130);
  return unused;
}

int main(void) {
  struct sigaction action = {.sa_handler = on_signal};
  CHECK_SYS(sigaction(SIGPROF, &action, NULL) == 0);
  action.sa_flags = SA_ONSTACK;
  CHECK_SYS(sigaction(SIGUSR1, &action, NULL) == 0);
  hot_roomy_handler(NULL);
  run_threads(1, hot_roomy_handler);
  CHECK(caught == 4, "%d handlers finished", caught);
  say("handlers had room");
  return 0;
}
