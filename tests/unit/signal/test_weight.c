/* The timer's estimates, against a made-up exact clock. */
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

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(signals_that_keep_time_weigh_a_period_each),
      cmocka_unit_test(too_few_signals_grow_heavier),
      cmocka_unit_test(too_many_signals_are_dropped_so_the_count_keeps_to_the_rate),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
