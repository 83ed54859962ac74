// Spends its time in the vDSO with a value in errno, which also has to survive wrapped calls.
// A profiler must walk out of code that has no file, and never change errno.
// expect: exit=0 hot=hot_vdso_errno:400
#include "host.h"

#include <sched.h>

enum { MARK = 7000 };

HOT void hot_vdso_errno(void) {
  struct timespec now;
  struct timeval day;
  FOR_CPU_MS(400) {
    for (int i = 0; i < 5000; i++) {
      clock_gettime(CLOCK_MONOTONIC, &now);
      gettimeofday(&day, NULL);
      sched_getcpu();
      CHECK(*(volatile int *)&errno == MARK, "errno changed to %d", errno);
    }
  }
}

static void *fresh_thread(void *unused) {
  CHECK(errno == 0, "a thread began with errno %d", errno);
  return unused;
}

int main(void) {
  sigset_t mask;
  CHECK(errno == 0, "main began with errno %d", errno);
  errno = MARK;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  signal(SIGTERM, SIG_DFL);
  run_threads(1, fresh_thread);
  pid_t child = fork();
  CHECK(errno == MARK, "errno changed to %d", errno);
  if (child == 0)
    _exit(0);
  expect_child(child, 0);
  hot_vdso_errno();
  say("errno kept");
  return 0;
}
