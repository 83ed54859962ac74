// Makes a thread with clone, on the main thread's TLS, and processes without fork's hooks.
// A profiler must sample the thread, and not wait in a child for a collector that is not there.
// expect: exit=0 hot=hot_raw_clone:400
#include "old_libc.h"

#include <sys/syscall.h>

HOT int hot_raw_clone(void *unused) {
  burn_ms(400);
  return unused != NULL;
}

int main(void) {
  static volatile pid_t tid;
  start_raw_thread(hot_raw_clone, &tid);
  burn_ms(100);
  while (tid != 0)
    usleep(1000);

  for (int i = 0; i < 4; i++) {
    pid_t child = i < 2 ? fork_without_hooks() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
      alarm(10);
      burn_ms(10);
      if (i % 2)
        _exit(6);
      exit(6);
    }
    expect_child(child, 6);
  }
  say("all clones ended");
  return 0;
}
