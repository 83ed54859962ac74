/* The C API across fork. */
#include "live/support/live.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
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

static const char *clock_of_a_profile(int freq) {
  static char clock[16];
  cpuprof_profile *profile;
  const struct cpuprof_info *info;
  if (cpuprof_profile_for(50, freq, 0, &profile) != 0 || cpuprof_profile_info(profile, &info) != 0)
    return "none";
  memccpy(clock, info->clock, '\0', sizeof clock - 1);
  cpuprof_profile_free(profile);
  return clock;
}

/* A rate below the kernel's tick needs no perf. */
static int expect_timer(void) { return strcmp(clock_of_a_profile(50), "timer") != 0; }

static void a_child_does_not_claim_its_parents_perf_clock(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  burn_in_parent(200);
  if (strcmp(clock_of_a_profile(LIVE_FREQ), "perf") != 0)
    SKIP("the perf clock is not allowed");
  child_run(expect_timer);
}

static void a_child_survives_its_parents_wall_profile(void **state) {
  (void)state;
  const struct cpuprof_options wall = {.size = sizeof wall, .clock = CPUPROF_CLOCK_WALL};
  assert_ok(cpuprof_session_start("wall", &wall));
  usleep(100000);
  child_run(profile_in_child);
  assert_ok(cpuprof_session_stop("wall", NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(a_child_starts_idle_and_takes_a_profile_of_its_own),
      live_test(a_child_that_takes_no_profile_writes_nothing),
      live_test(a_child_does_not_claim_its_parents_perf_clock),
      live_test(a_child_survives_its_parents_wall_profile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
