// Forks while another thread starts and stops the profiler.
// Each child must begin idle, with no lock held, and be able to take a profile of its own.
// expect: exit=0 child=hot_api_race_fork:200
// env: CPUPROFILE=
#include "api.h"

#include <stdatomic.h>

enum { CHILDREN = 40 };

static atomic_bool done;

HOT void hot_api_race_fork(long ms) { burn_ms(ms); }

static void *toggle(void *unused) {
  while (!done)
    toggle_profile();
  return unused;
}

int main(void) {
  open_api();
  pthread_t thread = start_thread(toggle, NULL, 0);
  for (int i = 1; i <= CHILDREN; i++) {
    pid_t child = fork_mortal();
    if (child == 0) {
      CHECK(api.stop(NULL) == -ESRCH, "the child was not idle");
      CHECK_API(api.start(api.freq, 0));
      hot_api_race_fork(i == CHILDREN ? 200 : 1);
      CHECK_API(i == CHILDREN ? api.stop_to_file("out/cpu_1.prof") : api.stop(NULL));
      _exit(0);
    }
    expect_child(child, 0);
  }
  done = 1;
  join_thread(thread);
  say("all children profiled");
  return 0;
}
