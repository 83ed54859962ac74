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

/* A fixed period would put all of the time of some of these loops in one place, whatever the seed.
 */
TEST(no_loop_stays_in_step) {
  for (int64_t loop_ns = 250000; loop_ns <= 2500000; loop_ns += 12500) {
    int far_off = 0;
    for (uint32_t seed = 1; seed <= 20; seed++) {
      const double share = simulate(loop_ns, seed * (uint32_t)loop_ns, 4000, false).share;
      far_off += share < 0.235 || share > 0.265;
    }
    assert_in_range(far_off, 0, 5);
  }
}

TEST(the_rate_is_the_one_asked_for) {
  for (uint32_t seed = 0; seed < 100; seed++) {
    assert_in_range(simulate(1, seed, 4000, false).mean_ns, MEAN_NS * 0.95, MEAN_NS * 1.05);
    assert_in_range(simulate(1, seed, 100000, false).mean_ns, MEAN_NS * 0.98, MEAN_NS * 1.02);
  }
}

TEST(changes_grow_rare) {
  assert_in_range(simulate(1, 1, 4000, false).changes, 4, 10);
  assert_in_range(simulate(1, 1, 1000000, false).changes, 244, 260);
  assert_in_range(simulate(1, 1, 1000000, true).changes, 15, 30);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_loop_stays_in_step),
                                     cmocka_unit_test(the_rate_is_the_one_asked_for),
                                     cmocka_unit_test(changes_grow_rare)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
