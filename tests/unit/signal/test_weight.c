/* The weights of the timer and of perf, against made-up clocks. */
#include "signal/weight.h"
#include "support/unit.h"

enum { PERIOD_NS = 10000000, SLACK_NS = 14000000, SIGNALS = 1000 };

struct tally {
  int64_t samples, weight_ns, clock_ns;
};

static struct tally signal_every(int64_t clock_step_ns) {
  struct account account = {.period_ns = PERIOD_NS, .slack_ns = SLACK_NS};
  struct tally tally = {0, 0, 0};
  for (int i = 0; i < SIGNALS; i++) {
    tally.clock_ns += clock_step_ns;
    const int64_t weight_ns = weight_charge_timer(&account, PERIOD_NS, tally.clock_ns);
    tally.samples += weight_ns > 0;
    tally.weight_ns += weight_ns;
  }
  return tally;
}

TEST(signals_that_keep_time_weigh_a_period_each) {
  const struct tally tally = signal_every(PERIOD_NS);
  assert_int_equal(tally.samples, SIGNALS);
  assert_int_equal(tally.weight_ns, tally.clock_ns);
}

TEST(too_few_signals_grow_heavier) {
  const struct tally tally = signal_every(PERIOD_NS * 3 / 2);
  assert_int_equal(tally.samples, SIGNALS);
  assert_in_range(tally.weight_ns, tally.clock_ns - SLACK_NS, tally.clock_ns);
}

TEST(too_many_signals_are_dropped_so_the_count_keeps_to_the_rate) {
  const struct tally tally = signal_every(PERIOD_NS * 8 / 10);
  assert_int_equal(tally.weight_ns, tally.samples * PERIOD_NS);
  assert_in_range(tally.weight_ns, tally.clock_ns, tally.clock_ns + SLACK_NS + PERIOD_NS / 2);
}

enum { TICK_NS = 4000000, PERF_NS = 1000000, TICKS = 1000 };

struct split {
  int64_t user_ns, kernel_ns, lightest_ns, heaviest_ns;
};

/* Of each ten ticks, the first few are spent in the kernel, where perf gives no signal. */
static struct split run_with_perf(int kernel_ticks, int signals_per_tick, int64_t backlog_ns) {
  struct account account = {.perf_period_ns = PERF_NS,
                            .slack_ns = PERF_NS + TICK_NS,
                            .backlog_ns = backlog_ns,
                            .charged_ns = -backlog_ns};
  struct split split = {0, 0, INT64_MAX, 0};
  int64_t kernel_ticks_ns = 0;
  for (int64_t tick = 0; tick < TICKS; tick++) {
    const bool is_kernel = tick % 10 < kernel_ticks;
    for (int i = 0; !is_kernel && i < signals_per_tick; i++) {
      const int64_t weight_ns = weight_charge_user(&account);
      split.user_ns += weight_ns;
      split.lightest_ns = weight_ns < split.lightest_ns ? weight_ns : split.lightest_ns;
      split.heaviest_ns = weight_ns > split.heaviest_ns ? weight_ns : split.heaviest_ns;
    }
    kernel_ticks_ns += is_kernel ? TICK_NS : 0;
    if (weight_tick_matters(&account, kernel_ticks_ns))
      split.kernel_ns += weight_charge_kernel(&account, kernel_ticks_ns, (tick + 1) * TICK_NS);
  }
  return split;
}

#define RUN_NS ((int64_t)TICKS * TICK_NS)

TEST(perf_weighs_user_time_and_the_timer_only_kernel_time) {
  for (int kernel_ticks = 0; kernel_ticks <= 10; kernel_ticks++) {
    const struct split split = run_with_perf(kernel_ticks, TICK_NS / PERF_NS, 0);
    assert_int_equal(split.kernel_ns, RUN_NS / 10 * kernel_ticks);
    assert_int_equal(split.user_ns, RUN_NS - split.kernel_ns);
  }
}

TEST(time_owed_when_perf_came_is_spread_over_its_first_samples) {
  const struct split split = run_with_perf(0, TICK_NS / PERF_NS, 7 * (int64_t)PERF_NS);
  assert_int_equal(split.user_ns, RUN_NS + 7 * (int64_t)PERF_NS);
  assert_int_equal(split.heaviest_ns, 3 * PERF_NS);
}

TEST(a_perf_clock_that_runs_fast_is_held_to_the_exact_one) {
  const struct split split = run_with_perf(0, TICK_NS / PERF_NS + 1, 0);
  assert_in_range(split.user_ns, RUN_NS, RUN_NS + RUN_NS / 100);
  assert_int_equal(split.lightest_ns, PERF_NS / 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(signals_that_keep_time_weigh_a_period_each),
      cmocka_unit_test(too_few_signals_grow_heavier),
      cmocka_unit_test(too_many_signals_are_dropped_so_the_count_keeps_to_the_rate),
      cmocka_unit_test(perf_weighs_user_time_and_the_timer_only_kernel_time),
      cmocka_unit_test(time_owed_when_perf_came_is_spread_over_its_first_samples),
      cmocka_unit_test(a_perf_clock_that_runs_fast_is_held_to_the_exact_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
