// Leaves a handler by siglongjmp thousands of times, from a fast timer that can strike anywhere.
// A profiler's handler must never be abandoned half way, or its signal left blocked.
// expect: exit=0 hot=hot_longjmp_handler:600
#include "host.h"

#include <setjmp.h>

static sigjmp_buf landing;
static volatile long jumps;

static void on_alarm(int sig) {
  jumps++;
  siglongjmp(landing, sig);
}

// Without a saved mask, the handler's mask stays in force until the program lifts it.
HOT void hot_longjmp_handler(int save_mask) {
  static sigset_t alarm_only;
  static int64_t end_us;
  struct sigaction action = {.sa_handler = on_alarm};
  sigaddset(&alarm_only, SIGALRM);
  sigfillset(&action.sa_mask);
  if (!save_mask)
    sigemptyset(&action.sa_mask);
  sigprocmask(SIG_BLOCK, &alarm_only, NULL);
  CHECK_SYS(sigaction(SIGALRM, &action, NULL) == 0);
  ualarm(700, 700);
  end_us = thread_cpu_us() + 300000;
  sigsetjmp(landing, save_mask);
  if (thread_cpu_us() < end_us) {
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    for (;;)
      spin(1000);
  }
  ualarm(0, 0);
}

int main(void) {
  hot_longjmp_handler(1);
  hot_longjmp_handler(0);
  CHECK(jumps > 100, "only %ld jumps", jumps);
  say("landed");
  return 0;
}
