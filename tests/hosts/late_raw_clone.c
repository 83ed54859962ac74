// Makes a thread with clone only after a long calm, when a profiler may be looking less often.
// expect: exit=0 hot=hot_late_clone:700
#include "host.h"

enum { CALM_US = 1500000 };

HOT int hot_late_clone(void *unused) {
  burn_ms(700);
  return unused != NULL;
}

int main(void) {
  static volatile pid_t tid;
  usleep(CALM_US);
  start_raw_thread(hot_late_clone, &tid);
  while (tid != 0)
    usleep(1000);
  say("the clone ended");
  return 0;
}
