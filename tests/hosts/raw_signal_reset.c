// Forks children that reset every signal by system call, as browsers and container runtimes do.
// A profiler must not be left sending a signal that now ends the process.
// expect: exit=0 child=hot_raw_signal_reset:200
#include "host.h"

#include <sys/syscall.h>

HOT void hot_raw_signal_reset(void) { burn_ms(200); }

int main(void) {
  static const uint64_t default_action[4];
  pid_t child = fork_mortal();
  if (child == 0) {
    burn_ms(20);
    for (int sig = 1; sig < 32; sig++) {
      uint64_t before[4] = {0};
      syscall(SYS_rt_sigaction, sig, default_action, before, sizeof(uint64_t));
    }
    hot_raw_signal_reset();
    execl("/bin/true", "true", NULL);
    fail("exec: %s", strerror(errno));
  }
  expect_child(child, 0);
  say("child survived");
  return 0;
}
