#include "base/hash.h"
#include "source/heap/heap_live.h"
#include "source/heap/heap_odds.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BLOCKS = 2000000, TRIALS = 100000 };

static uintptr_t address_of(size_t index) { return 0x7f0000000000 + 48 * index; }

static bool filter_passes(const struct heap_filter *filter, uintptr_t address) {
  return filter->counts[heap_hash(address) >> filter->shift] != 0;
}

static void the_filter_stays_selective_with_millions_of_blocks(void **state) {
  static struct heap_live live;
  struct heap_block block;
  size_t passed = 0;
  (void)state;
  for (size_t i = 0; i < BLOCKS; i++)
    assert_true(heap_live_add(&live, address_of(i), &(struct heap_block){.size = i}));
  for (size_t i = 0; i < TRIALS; i++) {
    const uintptr_t absent = (hash_word(i) >> 20 << 4) | 8;
    passed += filter_passes(live.filter, absent);
    assert_false(heap_live_may_hold(&live, absent));
  }
  assert_in_range(passed, 0, TRIALS / 15);
  for (size_t i = 0; i < BLOCKS; i++) {
    assert_true(filter_passes(live.filter, address_of(i)));
    assert_true(heap_live_remove(&live, address_of(i), &block));
    assert_int_equal(block.size, i);
  }
  for (size_t i = 0; i < TRIALS; i++)
    assert_false(filter_passes(live.filter, address_of(i)));
}

static void gaps_and_weights_agree_with_libm(void **state) {
  const double rate = 524288;
  (void)state;
  for (uint64_t i = 0; i < TRIALS; i++) {
    const uint64_t random = hash_word(i) >> (i % 50) | 1;
    const double gap = -log((double)random * 0x1p-64) * rate;
    assert_true(fabs((double)heap_odds_gap(524288, random) - 0.5 - gap) < 0.51);
    const size_t size = 1 + (hash_word(i) >> (38 + i % 26));
    assert_true(fabs(heap_odds_weight(524288, size) * expm1(-(double)size / rate) + 1) < 1e-9);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_filter_stays_selective_with_millions_of_blocks),
      cmocka_unit_test(gaps_and_weights_agree_with_libm)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
