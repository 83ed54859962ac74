/* The C API across fork. */
#include "live/support/live.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static BURNER(burn_in_parent);
static BURNER(burn_in_child);

/* A failed assertion in a child would go on to run the parent's other tests. */
static void child_run(int (*body)(void)) {
  const pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0)
    _exit(body());
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static int profile_in_child(void) {
  if (cpuprof_stop(NULL) != -ESRCH)
    return 1;
  if (cpuprof_start(LIVE_FREQ, 0) != 0)
    return 2;
  burn_in_child(200);
  return cpuprof_stop_to_file("child.folded") != 0 ? 3 : 0;
}

static void a_child_starts_idle_and_takes_a_profile_of_its_own(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn_in_parent(100);
  child_run(profile_in_child);
  spent_ns += burn_in_parent(100);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, spent_ns, .function = "burn_in_parent");
  assert_int_equal(sum_of(profile, .function = "burn_in_child").stacks, 0);

  const char *child_ms = command_output(
      "! grep burn_in_parent child.folded && "
      "awk '/burn_in_child/ { ns += $NF } END { print int(ns / 1e6) }' child.folded");
  assert_in_range(strtol(child_ms, NULL, 10), 170, 230);
}

static int burn_and_leave(void) { return burn_in_child(50) <= 0; }

static void a_child_that_takes_no_profile_writes_nothing(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  child_run(burn_and_leave);
  assert_string_equal(command_output("ls -A"), "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(a_child_starts_idle_and_takes_a_profile_of_its_own),
      live_test(a_child_that_takes_no_profile_writes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
