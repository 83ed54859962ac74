// Gives up root, if it has it, and then enters a new user namespace, if that is permitted.
// The second step needs a single-threaded process, so a profiler must not have a thread running.
// It must go on writing where the new user may, and otherwise keep what it saved before.
// expect: exit=0 hot=hot_drop_privileges:750
#include "host.h"

#include <sched.h>

enum { NOBODY = 65534 };

HOT void hot_drop_privileges(void) { burn_ms(250); }

static void drop_root(void) {
  if (geteuid() == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0)
    CHECK(geteuid() == NOBODY, "setuid had no effect");
  else
    skip_part("changing the user needs root");
}

static void enter_user_namespace(void) {
  // CLONE_THREAD needs no permission and tests only that the process has one thread.
  CHECK(unshare(CLONE_THREAD) == 0 || errno != EINVAL, "unshare refused: %d threads, not 1",
        count_entries("/proc/self/task"));
  if (unshare(CLONE_NEWUSER) != 0)
    skip_part("user namespaces are not permitted");
}

int main(void) {
  hot_drop_privileges();
  drop_root();
  hot_drop_privileges();
  enter_user_namespace();
  hot_drop_privileges();
  say("finished without privileges");
  return 0;
}
