#include "base/hash.h"
#include "source/heap/heap_live.h"
#include "source/heap/heap_odds.h"
#include "source/heap/heap_peak.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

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

/* The model copies every site at each new maximum. A site is read long after the pin, or never. */
static void the_peak_agrees_with_a_copy_at_each_maximum(void **state) {
  enum { SITES = 16 };
  struct site *sites[SITES];
  struct heap_peak peak = {0};
  double held[SITES] = {0}, at_peak[SITES] = {0}, pinned[SITES] = {0}, total = 0, highest = 0;
  (void)state;
  for (size_t i = 0; i < SITES; i++)
    sites[i] = test_calloc(1, sizeof(struct site));
  for (uint64_t step = 0; step < TRIALS; step++) {
    const uint64_t random = hash_word(step);
    const size_t changed = random % SITES, read = (random >> 8) % SITES;
    const double bytes = (double)((random >> 16) % (100 + step)) - held[changed];
    heap_peak_change(&peak, sites[changed], bytes);
    held[changed] += bytes;
    total += bytes;
    const bool restarts = step % 1000 == 999;
    if (restarts)
      heap_peak_restart(&peak);
    if (total > highest || restarts) {
      highest = total;
      memcpy(at_peak, held, sizeof held);
    }
    if (step % 37 == 0) {
      heap_peak_pin(&peak);
      memcpy(pinned, at_peak, sizeof pinned);
    }
    assert_int_equal(heap_peak_read_pinned(&peak, sites[read]), pinned[read]);
  }
  for (size_t i = 0; i < SITES; i++)
    test_free(sites[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_filter_stays_selective_with_millions_of_blocks),
      cmocka_unit_test(the_peak_agrees_with_a_copy_at_each_maximum),
      cmocka_unit_test(gaps_and_weights_agree_with_libm)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
