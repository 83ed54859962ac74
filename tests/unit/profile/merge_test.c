#include "profile/merge.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>

/* One sample, 0x10 bytes into a module that is loaded at `start`. */
static struct profile *profile_at(uint64_t start, const char *build_id, const char *name) {
  struct profile *profile = profile_create();
  profile_add_type(profile, "cpu", "nanoseconds");
  const struct mapping mapping = {.start = start,
                                  .limit = start + 0x100,
                                  .path = profile_add_string(profile, "/app"),
                                  .build_id = profile_add_string(profile, build_id)};
  const struct function function = {.name = profile_add_string(profile, name)};
  const struct line line = {.function = profile_add_function(profile, &function)};
  const uint32_t location =
      profile_add_location(profile, profile_add_mapping(profile, &mapping), start + 0x10, &line, 1);
  assert_int_equal(profile_add_sample(profile, &location, 1, 0, &(int64_t){7}), 0);
  return profile;
}

static void merge_and_free(struct profile *into, struct profile *from,
                           const struct merge_options *options) {
  assert_int_equal(profile_merge(into, from, options, NULL), 0);
  profile_free(from);
}

TEST(one_build_merges_wherever_it_was_loaded) {
  struct profile *sum = profile_at(0x1000, "ab", "f");
  merge_and_free(sum, profile_at(0x5000, "ab", "f"), NULL);
  assert_int_equal(sum->samples.count, 1);
  assert_int_equal(profile_values(sum, 0)[0], 14);
  profile_free(sum);
}

TEST(unlike_code_at_one_address_stays_apart) {
  struct profile *sum = profile_at(0x1000, "", "f");
  merge_and_free(sum, profile_at(0x1000, "", "g"), NULL);
  assert_int_equal(sum->samples.count, 2);
  profile_free(sum);
}

TEST(a_profile_less_itself_is_zero) {
  struct profile *profile = example_create();
  example_add_random(profile, &(struct random){1}, 500, 100);
  struct profile *sum = profile_create();
  merge_and_free(sum, profile_copy(profile), NULL);
  assert_int_equal(sum->values.count, profile->values.count);
  assert_memory_equal(sum->values.items, profile->values.items, sum->values.count * 8);
  merge_and_free(sum, profile, &(struct merge_options){.subtract = true});
  for (size_t i = 0; i < sum->values.count; i++)
    assert_int_equal(sum->values.items[i], 0);
  profile_free(sum);
}

TEST(added_labels_replace_those_of_their_key) {
  struct profile *profile = example_create();
  example_add(profile, "main", "old", 1);
  const struct merge_label labels[] = {{"thread", "new"}, {"pid", "9"}};
  struct profile *sum = profile_create();
  merge_and_free(sum, profile, &(struct merge_options){.labels = labels, .label_count = 2});
  const uint32_t set = sum->samples.items[0].label_set;
  assert_int_equal(sum->label_sets.items[set].count, 2);
  assert_string_equal(profile_label_text(sum, set, "thread"), "new");
  profile_free(sum);
}

TEST(only_shared_types_remain) {
  struct profile *sum = example_create();
  example_add(sum, "a", NULL, 3);
  example_add(sum, "b", NULL, 4);
  struct profile *heap = profile_create();
  profile_add_type(heap, "space", "bytes");
  assert_int_equal(profile_merge(sum, heap, NULL, NULL), -EINVAL);
  assert_int_equal(sum->type_count, 2);
  merge_and_free(sum, profile_at(0x1000, "", "f"), NULL);
  assert_int_equal(sum->type_count, 1);
  assert_int_equal(sum->values.count, 3);
  assert_memory_equal(sum->values.items, ((int64_t[]){3, 4, 7}), 3 * sizeof(int64_t));
  profile_free(heap);
  profile_free(sum);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_build_merges_wherever_it_was_loaded),
      cmocka_unit_test(unlike_code_at_one_address_stays_apart),
      cmocka_unit_test(a_profile_less_itself_is_zero),
      cmocka_unit_test(added_labels_replace_those_of_their_key),
      cmocka_unit_test(only_shared_types_remain),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
