/* Really blocks every signal, and keeps moving between two short waits, so that it often moves
 * while it is being walked from outside. The two chains of calls have frames of the same sizes. */
#include "live/support/burn.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CHAIN(side)                                                                                \
  static OWN_FRAME void side##_inner(void) {                                                       \
    nanosleep(&(struct timespec){0, 1000 * (20 + rand() % 400)}, NULL);                            \
  }                                                                                                \
  static OWN_FRAME void side##_outer(void) { side##_inner(); }                                     \
  _Static_assert(1, "a semicolon follows")

CHAIN(left);
CHAIN(right);

/* Overwrites the frames of the last wait with what looks like the addresses of other callers. */
static OWN_FRAME void never_waits(void) {
  void *volatile words[256];
  for (int round = 0; round < 200; round++)
    for (int i = 0; i < 256; i++)
      words[i] = (char *)never_waits + 1;
  (void)words;
}

int main(void) {
  const uint64_t all = UINT64_MAX;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
  prctl(PR_SET_TIMERSLACK, 1);
  const int64_t end_ns = cpu_clock_ns(CLOCK_MONOTONIC) + 1000 * NS_PER_MS;
  while (cpu_clock_ns(CLOCK_MONOTONIC) < end_ns) {
    left_outer();
    never_waits();
    right_outer();
    never_waits();
  }
  return 0;
}
