// Ends its only thread with the exit system call, which libc never hears of.
// A profiler's thread must not keep the process alive or change its status.
// expect: exit=7 hot=hot_raw_thread_exit:300
#include "host.h"

#include <sys/syscall.h>

HOT void hot_raw_thread_exit(void) { burn_ms(300); }

int main(void) {
  hot_raw_thread_exit();
  say("leaving");
  syscall(SYS_exit, 7);
}
