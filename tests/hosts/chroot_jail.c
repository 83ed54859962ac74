// Works, and then shuts itself in a folder with no /proc, no libraries and no output path.
// A profiler must keep at least what came before, and write nothing in the jail.
// expect: exit=0 hot=hot_chroot_jail:300 complaints=1
#include "root.h"

#include <sys/stat.h>

HOT void hot_chroot_jail(void) { burn_ms(300); }

static void *work(void *unused) {
  burn_ms(100);
  return unused;
}

int main(void) {
  int outside = open(".", O_PATH);
  CHECK_SYS(outside >= 0);
  hot_chroot_jail();
  CHECK_SYS(mkdir("jail", 0755) == 0);
  skip_unless(chroot("jail") == 0 && chdir("/") == 0);
  run_threads(2, work);
  CHECK_SYS(unlinkat(outside, "jail", AT_REMOVEDIR) == 0);
  say("worked in the jail");
  return 0;
}
