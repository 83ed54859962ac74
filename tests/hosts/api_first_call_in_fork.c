// Another thread makes its first calls to the profiler while a fork is running its handlers.
// Handlers that are registered then miss that fork, so the child would inherit a lock that is held.
// expect: exit=0 child=hot_api_first_call:200
// env: CPUPROFILE=
#include "api.h"

#include <stdatomic.h>
#include <stdbool.h>

static atomic_bool is_forking, done;
static atomic_int toggles;

HOT void hot_api_first_call(void) { burn_ms(200); }

static void *toggle(void *unused) {
  while (!is_forking)
    usleep(100);
  for (; !done; toggles++) {
    CHECK_API(api.start(api.freq, 0));
    CHECK_API(api.stop(NULL));
  }
  return unused;
}

// Before glibc 2.36 the other thread would wait for the fork, so this does not insist.
static void dawdle(void) {
  is_forking = true;
  for (int i = 0; i < 1000 && toggles < 2; i++)
    usleep(1000);
}

int main(void) {
  open_api();
  pthread_t thread = start_thread(toggle, NULL, 0);
  CHECK_SYS(pthread_atfork(dawdle, NULL, NULL) == 0);
  pid_t child = fork_mortal();
  if (child == 0) {
    CHECK(api.stop(NULL) == -ESRCH, "the child was not idle");
    CHECK_API(api.start(api.freq, 0));
    hot_api_first_call();
    CHECK_API(api.stop_to_file("out/cpu_1.prof"));
    _exit(0);
  }
  expect_child(child, 0);
  done = true;
  join_thread(thread);
  say("the child profiled");
  return 0;
}
