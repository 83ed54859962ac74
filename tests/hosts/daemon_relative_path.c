// Becomes a daemon: forks, leaves its folder, closes every descriptor and clears its environment.
// A profiler must write to the relative path as it was meant at the start.
// expect: exit=0 hot=hot_daemon:200 child=hot_daemon_child:300
#include "old_libc.h"

#include <sys/prctl.h>
#include <sys/stat.h>

HOT void hot_daemon(void) { burn_ms(200); }

HOT void hot_daemon_child(void) { burn_ms(300); }

int main(void) {
  int status, reaped = 0;
  CHECK_SYS(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  if (fork_mortal() == 0) {
    hot_daemon();
    CHECK_SYS(daemon(0, 0) == 0);
    alarm(20);
    close_from(0);
    clearenv();
    umask(0);
    hot_daemon_child();
    return 0;
  }
  for (; wait(&status) > 0; reaped++)
    CHECK(status == 0, "a child ended with %d", shell_status(status));
  CHECK(reaped == 2, "%d children", reaped);
  say("daemon finished");
  return 0;
}
