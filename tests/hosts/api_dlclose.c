// Loads the profiler with dlopen, and closes it both after a profile and in the middle of one.
// Its signal handler, its thread and its hooks for fork and thread exit must not be left dangling.
// expect: exit=0 hot=hot_api_dlclose:400
// env: CPUPROFILE= LD_PRELOAD=
#include "api.h"

HOT void *hot_api_dlclose(void *unused) {
  burn_ms(200);
  return unused;
}

int main(void) {
  void *library = open_api();
  toggle_profile();
  CHECK(dlclose(library) == 0, "dlclose: %s", dlerror());
  burn_ms(30);

  library = open_api();
  CHECK_API(api.start(api.freq, 0));
  CHECK(dlclose(library) == 0, "dlclose: %s", dlerror());
  hot_api_dlclose(NULL);
  run_threads(1, hot_api_dlclose);
  pid_t child = fork_mortal();
  if (child == 0)
    exit(0);
  expect_child(child, 0);

  library = open_api();
  CHECK_API(api.stop_to_file("out/cpu.prof"));
  CHECK(dlclose(library) == 0, "dlclose: %s", dlerror());
  burn_ms(30);
  say("library closed");
  return 0;
}
