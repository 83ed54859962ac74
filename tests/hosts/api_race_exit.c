// Children exit while their other threads start and stop the profiler, beside CPUPROFILE's profile.
// A profiler must not hang or crash there.
// expect: exit=0
#include "api.h"

static void *toggle(void *unused) {
  for (;;)
    toggle_profile();
  return unused;
}

int main(void) {
  open_api();
  for (int i = 0; i < 30; i++) {
    pid_t child = fork_mortal();
    if (child == 0) {
      start_thread(toggle, NULL, 0);
      start_thread(toggle, NULL, 0);
      usleep(i * 300);
      if (i % 2)
        _exit(9);
      exit(9);
    }
    expect_child(child, 9);
  }
  say("all children ended");
  return 0;
}
