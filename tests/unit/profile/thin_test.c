/* Shared callers, and thinning where it has little room or memory. */
#include "profile/sample_weight.h"
#include "profile/thin.h"
#include "support/allocation.h"
#include "support/unit.h"

#include <errno.h>

enum { STACKS = 400, MAX_DEPTH = 12, HOT = 100000 };

/* Stacks of many depths, some of which are the callers of others. */
static size_t stack_of(uint32_t serial, uint32_t *locations) {
  size_t depth = 0;
  for (uint32_t rest = serial + 1; rest > 0; rest /= 2)
    locations[depth++] = rest % 2;
  return depth;
}

static struct profile *example(bool labels_each) {
  struct profile *profile = profile_create();
  profile_add_type(profile, "samples", "count");
  profile_add_named_location(profile, "even");
  profile_add_named_location(profile, "odd");
  for (uint32_t i = 0; i < STACKS; i++) {
    uint32_t locations[MAX_DEPTH];
    const size_t depth = stack_of(i, locations);
    const int labels = profile_add_label_set(profile, &(struct label){.number = i}, labels_each);
    assert_int_equal(profile_add_shared_sample(profile, locations, depth, (uint32_t)labels,
                                               &(int64_t){i == 7 ? HOT : 1},
                                               i % 3 == 0 ? i / 2 : i - 1),
                     i);
  }
  return profile;
}

static void assert_has_every_stack(const struct profile *profile) {
  assert_int_equal(profile->samples.count, STACKS);
  for (uint32_t i = 0; i < STACKS; i++) {
    uint32_t locations[MAX_DEPTH], room[MAX_DEPTH];
    const size_t depth = stack_of(i, locations);
    assert_memory_equal(profile_stack(profile, i, room), locations, depth * sizeof *room);
    assert_int_equal(
        profile_find_sample(profile, locations, depth, profile->samples.items[i].label_set), i);
  }
}

TEST(shared_stacks_read_back_whole_and_a_copy_shares_none) {
  struct profile *profile = example(false), *copy = profile_copy(profile);
  assert_true(profile->shared_frames > profile->frames.count);
  assert_int_equal(copy->frames.count, profile->frames.count + profile->shared_frames);
  assert_int_equal(copy->shared_frames, 0);
  assert_has_every_stack(profile);
  assert_has_every_stack(copy);
  profile_free(copy);
  profile_free(profile);
}

TEST(stacks_with_different_labels_are_never_merged) {
  struct profile *profile = example(true);
  uint32_t moved[STACKS];
  assert_int_equal(profile_thin(profile, 1, moved), -ENOSPC);
  assert_has_every_stack(profile);
  profile_free(profile);
}

TEST(a_failed_allocation_changes_no_sample_and_a_hot_stack_stays_exact) {
  const long live_count = allocation_live_count();
  struct profile *profile = example(false);
  const double weight = sample_weight_of_noise(profile, 0);
  uint32_t moved[STACKS];
  long nth = 0;
  for (int result = -ENOMEM; result != 0;) {
    assert_has_every_stack(profile);
    allocation_fail_nth(++nth);
    result = profile_thin(profile, 1, moved);
    assert_int_equal(result, allocation_failed() ? -ENOMEM : 0);
  }
  assert_true(nth > 10 && profile->samples.count <= STACKS * 3 / 4);
  assert_int_equal(profile_values(profile, moved[7])[0], HOT);
  assert_int_equal(profile_total(profile, 0), HOT + STACKS - 1);
  assert_true(sample_weight_of_noise(profile, 0) == 2 * weight);
  profile_free(profile);
  assert_int_equal(allocation_live_count(), live_count);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(shared_stacks_read_back_whole_and_a_copy_shares_none),
      cmocka_unit_test(stacks_with_different_labels_are_never_merged),
      cmocka_unit_test(a_failed_allocation_changes_no_sample_and_a_hot_stack_stays_exact),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
