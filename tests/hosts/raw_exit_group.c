// Leaves by the exit_group system call, through libc's syscall. Its child does so without libc, as
// every Go program does, and must still leave a checkpoint.
// expect: exit=0 hot=hot_raw_exit_group:300 child=hot_child:150
#include "host.h"

#include <sys/syscall.h>

HOT void hot_raw_exit_group(void) { burn_ms(300); }
HOT void hot_child(void) { burn_ms(150); }

static void exit_without_libc(void) {
#if defined(__x86_64__)
  __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(0));
#else
  __asm__ volatile("mov x8, %0; mov x0, 0; svc 0" : : "i"(SYS_exit_group));
#endif
}

int main(void) {
  const pid_t child = fork_mortal();
  if (child == 0) {
    hot_child();
    // No checkpoint may be half written at the end, as its temporary file would stay.
    usleep(600 * 1000);
    exit_without_libc();
  }
  expect_child(child, 0);
  hot_raw_exit_group();
  say("done");
  syscall(SYS_exit_group, 0);
}
