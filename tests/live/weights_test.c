/* Weights against the CPU clocks, at each kind of rate. */
#include "live/support/live.h"

#include <stdatomic.h>
#include <unistd.h>

static BURNER(burn_long);
static BURNER(burn_short);

static void time_is_split_as_the_clock_counted_it(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t long_ns = burn_long(450);
  int64_t short_ns = burn_short(150);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, long_ns, .function = "burn_long", .under = "main");
  assert_weight(profile, short_ns, .function = "burn_short", .under = "main");
  assert_weight(profile, long_ns + short_ns, .root = "_start");
  assert_true(sum_of(profile, .leaf = "burn_long").weight_ns > long_ns / 2);
}

static void rate_zero_means_the_default(void **state) {
  (void)state;
  assert_ok(cpuprof_start(0, 0));
  int64_t spent_ns = burn_long(400);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, spent_ns, .function = "burn_long");
  struct sum sum = sum_of(profile, .function = "burn_long");
  int64_t expected = spent_ns * CPUPROF_DEFAULT_FREQ / (1000 * NS_PER_MS);
  assert_in_range(sum.samples, expected / 2, expected + 2);
}

static void a_rate_above_the_cap_is_capped_and_the_profile_says_so(void **state) {
  (void)state;
  assert_ok(cpuprof_start(1000000, 0));
  int64_t spent_ns = burn_long(200);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, spent_ns, .function = "burn_long");
  int64_t most = (spent_ns + 20 * NS_PER_MS) * CPUPROF_MAX_FREQ / (1000 * NS_PER_MS);
  assert_in_range(sum_of(profile, .function = "burn_long").samples, 1, most);
  assert_ok(cpuprof_profile_save(profile, "top.txt"));
  assert_contains(command_output("cat top.txt"), "capped");
}

static void sleep_has_no_weight_and_is_not_interrupted(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn_short(100);
  assert_int_equal(usleep(200000), 0);
  assert_weight(live_stop(), spent_ns, .under = "main");
}

static void a_profile_holds_only_its_own_run(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  burn_long(50);
  assert_ok(cpuprof_stop(NULL));
  burn_long(100);
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn_short(150);
  const cpuprof_profile *profile = live_stop();
  assert_int_equal(sum_of(profile, .function = "burn_long").stacks, 0);
  assert_weight(profile, spent_ns, .function = NULL);
}

static atomic_bool burning;

static int64_t burn_until_told(int ms) {
  int64_t spent_ns = 0;
  while (atomic_load(&burning))
    spent_ns += burn_long(ms);
  return spent_ns;
}

static void profile_for_sees_other_threads_and_leaves_a_started_profile_alone(void **state) {
  (void)state;
  struct worker worker = {.name = "busy", .burner = burn_until_told, .ms = 1};
  worker_start(&worker);
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  atomic_store(&burning, true);
  worker_release(&worker);
  burn_short(100);

  clockid_t clock;
  assert_int_equal(pthread_getcpuclockid(worker.thread, &clock), 0);
  int64_t start_ns = cpu_clock_ns(clock);
  cpuprof_profile *window = NULL;
  int status = cpuprof_profile_for(500, LIVE_FREQ, 0, &window);
  int64_t call_ns = cpu_clock_ns(clock) - start_ns;
  atomic_store(&burning, false);
  worker_join(&worker);

  assert_ok(status);
  /* The call also names the frames, for as long as that takes, while the worker runs on. */
  const struct cpuprof_info *info;
  assert_ok(cpuprof_profile_info(window, &info));
  assert_true(info->end_ns - info->start_ns >= 500 * NS_PER_MS);
  assert_in_range(info->counted_ns, 1, call_ns + 20 * NS_PER_MS);
  assert_in_range(sum_of(window, .function = "burn_long").weight_ns, info->counted_ns / 2,
                  call_ns + 20 * NS_PER_MS);
  assert_int_equal(sum_of(window, .function = "burn_short").stacks, 0);
  cpuprof_profile_free(window);
  assert_weight(live_stop(), worker.spent_ns, .function = "burn_long");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(time_is_split_as_the_clock_counted_it),
      live_test(rate_zero_means_the_default),
      live_test(a_rate_above_the_cap_is_capped_and_the_profile_says_so),
      live_test(sleep_has_no_weight_and_is_not_interrupted),
      live_test(a_profile_holds_only_its_own_run),
      live_test(profile_for_sees_other_threads_and_leaves_a_started_profile_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
