// Changes user, takes its capabilities back and then changes group, as setpriv and ntpd do.
// Capabilities belong to one thread, and glibc aborts if setgid fails in a profiler's thread only.
// expect: exit=0 hot=hot_keep_capabilities:400
#include "root.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

HOT void hot_keep_capabilities(void) { burn_ms(200); }

int main(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2] = {{1 << CAP_SETGID, 1 << CAP_SETGID, 0}};
  CHECK_SYS(prctl(PR_SET_KEEPCAPS, 1) == 0);
  skip_unless(geteuid() == 0 && setuid(NOBODY) == 0);
  hot_keep_capabilities();
  CHECK_SYS(syscall(SYS_capset, &header, sets) == 0);
  CHECK_SYS(setgroups(0, NULL) == 0);
  CHECK_SYS(setgid(NOBODY) == 0);
  hot_keep_capabilities();
  say("user and group changed");
  return 0;
}
