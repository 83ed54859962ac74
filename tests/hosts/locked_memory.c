// Locks all its memory, as real-time programs do, which makes every writable mapping resident.
// A profiler must not have reserved much more than it uses.
// expect: exit=0 hot=hot_locked_memory:400
#include "root.h"

#include <sys/resource.h>

HOT void *hot_locked_memory(void *unused) {
  burn_ms(200);
  return unused;
}

int main(void) {
  struct rusage usage;
  skip_unless(geteuid() == 0 && mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
  hot_locked_memory(NULL);
  join_thread(start_thread(hot_locked_memory, NULL, 256 << 10));
  CHECK_SYS(getrusage(RUSAGE_SELF, &usage) == 0);
  CHECK(usage.ru_maxrss < 64 << 10, "%ld KiB are resident", usage.ru_maxrss);
  say("memory locked");
  return 0;
}
