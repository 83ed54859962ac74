// Four threads start and stop the profiler at once, and then one takes a profile in peace.
// Each call must succeed or say that another came first, and no state may be left broken.
// expect: exit=0 hot=hot_api_race:300
// env: CPUPROFILE=
#include "api.h"

HOT void hot_api_race(void) { burn_ms(300); }

static void *toggle(void *unused) {
  for (int i = 0; i < 100; i++)
    toggle_profile();
  return unused;
}

int main(void) {
  open_api();
  run_threads(4, toggle);
  CHECK_API(api.start(api.freq, 0));
  hot_api_race();
  CHECK_API(api.stop_to_file("out/cpu.prof"));
  say("profile saved");
  return 0;
}
