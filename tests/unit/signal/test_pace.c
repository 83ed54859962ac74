#include "signal/pace.h"
#include "support/unit.h"

enum { MEAN_NS = 1000000 };

struct outcome {
  double share;   /* of the weight, in the first quarter of the loop */
  double mean_ns; /* of the periods */
  int changes;
};

static struct outcome simulate(int64_t loop_ns, uint32_t seed, int samples, bool is_sparing) {
  struct pace pace = {.turn = 0};
  struct outcome outcome = {0, 0, 0};
  int64_t now_ns = 0, period_ns = 0;
  for (int i = 0; i < samples; i++) {
    if (pace_is_due(&pace)) {
      period_ns = pace_choose(&pace, MEAN_NS, seed, is_sparing);
      outcome.changes++;
    }
    now_ns += period_ns;
    outcome.share += now_ns % loop_ns < loop_ns / 4 ? (double)period_ns : 0;
    pace_count(&pace);
  }
  outcome.share /= (double)now_ns;
  outcome.mean_ns = (double)now_ns / samples;
  return outcome;
}

TEST(no_loop_stays_in_step) {
  for (int64_t loop_ns = 250000; loop_ns <= 2500000; loop_ns += 1000)
    assert_in_range(1000 * simulate(loop_ns, (uint32_t)loop_ns, 4000, false).share, 200, 300);
}

TEST(the_rate_is_the_one_asked_for) {
  for (uint32_t seed = 0; seed < 100; seed++) {
    assert_in_range(simulate(1, seed, 4000, false).mean_ns, MEAN_NS * 0.98, MEAN_NS * 1.02);
    assert_in_range(simulate(1, seed, 4000, true).mean_ns, MEAN_NS * 0.92, MEAN_NS * 1.08);
  }
}

TEST(changes_grow_rare) {
  assert_in_range(simulate(1, 1, 1000000, false).changes, 480, 600);
  assert_in_range(simulate(1, 1, 1000000, true).changes, 15, 25);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_loop_stays_in_step),
                                     cmocka_unit_test(the_rate_is_the_one_asked_for),
                                     cmocka_unit_test(changes_grow_rare)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
