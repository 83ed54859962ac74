#include "profile/profile.h"
#include "support/allocation.h"
#include "support/random.h"
#include "support/unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static struct profile *profile_with_a_type(void) {
  struct profile *profile = profile_create();
  assert_non_null(profile);
  assert_int_equal(profile_add_type(profile, "cpu", "nanoseconds"), 0);
  return profile;
}

TEST(equal_strings_share_an_index) {
  struct profile *profile = profile_with_a_type();
  const int id = profile_add_string(profile, "main");
  assert_int_equal(profile_add_text(profile, "mainly", 4), id);
  assert_int_equal(profile_add_text(profile, "main\0ly", 7), id);
  assert_int_not_equal(profile_add_string(profile, "mai"), id);
  assert_int_equal(profile_add_string(profile, ""), 0);
  assert_string_equal(profile_string(profile, id), "main");
  profile_free(profile);
}

TEST(a_mapping_is_known_by_its_module_and_not_its_flags) {
  struct profile *profile = profile_with_a_type();
  struct mapping mapping = {.start = 0x1000, .limit = 0x2000};
  assert_int_equal(profile_add_mapping(profile, &mapping), 0);
  profile->mappings.items[0].has_functions = true;
  assert_int_equal(profile_add_mapping(profile, &mapping), 0);
  mapping.build_id = profile_add_string(profile, "abcd");
  assert_int_equal(profile_add_mapping(profile, &mapping), 1);
  profile_free(profile);
}

TEST(a_location_is_known_by_its_place_or_else_its_lines) {
  struct profile *profile = profile_with_a_type();
  assert_int_equal(profile_add_named_location(profile, "a"), 0);
  assert_int_equal(profile_add_named_location(profile, "b"), 1);
  assert_int_equal(profile_add_named_location(profile, "a"), 0);
  assert_int_equal(profile_find_location(profile, 0, 16), -ENOENT);
  assert_int_equal(profile_add_location(profile, 0, 16, NULL, 0), 2);
  assert_int_equal(profile_add_location(profile, 1, 16, NULL, 0), 3);
  assert_int_equal(profile_set_lines(profile, 2, profile->lines.items, 2), 0);
  assert_int_equal(profile_add_location(profile, 0, 16, NULL, 0), 2);
  assert_int_equal(profile->locations.items[2].line_count, 2);
  assert_int_equal(profile->lines.items[profile->locations.items[2].first_line + 1].function, 1);
  assert_int_equal(profile_set_lines(profile, 0, NULL, 0), -EINVAL);
  profile_free(profile);
}

TEST(the_order_of_labels_does_not_matter) {
  struct profile *profile = profile_with_a_type();
  const struct label thread = {.key = profile_add_string(profile, "thread"),
                               .text = profile_add_string(profile, "worker")};
  const struct label bytes = {.key = profile_add_string(profile, "bytes"), .number = 64};
  assert_int_equal(profile_add_label_set(profile, NULL, 0), 0);
  assert_int_equal(profile_add_label_set(profile, (struct label[]){thread, bytes}, 2), 1);
  assert_int_equal(profile_add_label_set(profile, (struct label[]){bytes, thread}, 2), 1);
  assert_int_equal(profile_add_label_set(profile, &bytes, 1), 2);
  assert_string_equal(profile_label_text(profile, 1, "thread"), "worker");
  assert_null(profile_label_text(profile, 1, "bytes"));
  profile_free(profile);
}

TEST(sums_saturate) {
  struct profile *profile = profile_with_a_type();
  for (int i = 0; i < 2; i++)
    assert_int_equal(profile_add_sample(profile, NULL, 0, 0, &(int64_t){INT64_MAX}), 0);
  assert_true(*profile_values(profile, 0) == INT64_MAX);
  for (int i = 0; i < 2; i++)
    assert_int_equal(profile_add_sample(profile, NULL, 0, 0, &(int64_t){INT64_MIN}), 0);
  assert_true(*profile_values(profile, 0) == INT64_MIN);
  profile_free(profile);
}

TEST(types_are_limited_and_come_before_samples) {
  struct profile *profile = profile_with_a_type();
  for (int i = 1; i < PROFILE_MAX_TYPES; i++)
    assert_int_equal(profile_add_type(profile, "samples", "count"), i);
  assert_int_equal(profile->default_type, PROFILE_MAX_TYPES - 1);
  assert_int_equal(profile_add_type(profile, "more", "count"), -E2BIG);
  assert_int_equal(profile_add_sample(profile, NULL, 0, 0, (int64_t[PROFILE_MAX_TYPES]){0}), 0);
  assert_int_equal(profile_add_type(profile, "late", "count"), -EINVAL);
  profile_free(profile);
}

TEST(a_stack_may_come_from_the_profile_itself) {
  struct profile *profile = profile_with_a_type();
  uint32_t stack[200];
  for (uint32_t i = 0; i < COUNT_OF(stack); i++)
    stack[i] = profile_add_location(profile, PROFILE_NO_MAPPING, i + 1, NULL, 0);
  assert_int_equal(profile_add_sample(profile, stack, COUNT_OF(stack), 0, &(int64_t){1}), 0);
  for (size_t i = 1; i < COUNT_OF(stack); i++) {
    const size_t depth = COUNT_OF(stack) - i;
    assert_int_equal(profile_add_sample(profile, profile_frames(profile, 0) + i, depth, 0,
                                        profile_values(profile, 0)),
                     i);
    assert_memory_equal(profile_frames(profile, i), stack + i, depth * sizeof(*stack));
  }
  profile_free(profile);
}

TEST(each_stack_holds_the_sum_of_its_samples) {
  enum { KEYS = 4096 };
  static int64_t sums[KEYS];
  struct profile *profile = profile_with_a_type();
  struct random random = random_seeded(2);
  for (int round = 0; round < 50000; round++) {
    const size_t key = random_below(&random, KEYS);
    uint32_t stack[12];
    size_t depth = 0;
    for (size_t bits = key; bits != 0; bits /= 2)
      stack[depth++] = profile_add_named_location(profile, bits % 2 ? "one" : "zero");
    const int64_t value = (int64_t)random_below(&random, 1000);
    sums[key] += value;
    const int sample = profile_add_sample(profile, stack, depth, 0, &value);
    assert_int_equal(profile_find_sample(profile, stack, depth, 0), sample);
    assert_int_equal(*profile_values(profile, sample), sums[key]);
  }
  profile_free(profile);
}

/* A call that fails for want of memory is made once more, and must then work. */
#define RETRY(call)                                                                                \
  ({                                                                                               \
    const int result = (call);                                                                     \
    result == -ENOMEM ? (call) : result;                                                           \
  })

static void profile_add_one_of_each(struct profile *profile, uint32_t i) {
  char name[100];
  (void)snprintf(name, sizeof(name), "%090u", i);
  const string_id text = RETRY(profile_add_string(profile, name));
  const struct mapping mapping = {.start = i, .limit = i + 1, .path = text};
  const struct line line = {.function = i, .line = i};
  const struct label label = {.key = text, .number = i};
  assert_int_equal(RETRY(profile_add_comment(profile, "comment %u", i)), i);
  assert_int_equal(RETRY(profile_add_mapping(profile, &mapping)), i);
  const uint32_t stack[] = {RETRY(profile_add_named_location(profile, name)),
                            RETRY(profile_add_location(profile, i, i, &line, 1))};
  assert_int_equal(RETRY(profile_set_lines(profile, stack[1], (struct line[]){line, line}, 2)), 0);
  assert_int_equal(RETRY(profile_add_label_set(profile, &label, 1)), i + 1);
  assert_int_equal(RETRY(profile_add_sample(profile, stack, 2, i + 1, &(int64_t){i})), i);
}

static struct profile *profile_full(void) {
  struct profile *profile = profile_create();
  if (profile == NULL)
    profile = profile_create();
  assert_int_equal(RETRY(profile_add_type(profile, "cpu", "nanoseconds")), 0);
  assert_int_equal(RETRY(profile_set_period(profile, "cpu", "nanoseconds", 1000)), 0);
  profile->time_ns = 5;
  profile->duration_ns = 6;
  for (uint32_t i = 0; i < 40; i++)
    profile_add_one_of_each(profile, i);
  return profile;
}

static void assert_same(const struct profile *a, const struct profile *b) {
  assert_memory_equal(a, b, offsetof(struct profile, comments));
#define SAME_COUNT(table) assert_int_equal(a->table.count, b->table.count)
#define SAME(table)                                                                                \
  SAME_COUNT(table);                                                                               \
  assert_memory_equal(a->table.items, b->table.items, a->table.count * sizeof(*a->table.items))
  SAME(comments);
  SAME(functions);
  SAME(lines);
  SAME(label_sets);
  SAME(frames);
  SAME(samples);
  SAME(values);
  SAME_COUNT(strings);
  SAME_COUNT(mappings);
  SAME_COUNT(locations);
  SAME_COUNT(labels);
  for (string_id i = 0; i < a->strings.count; i++)
    assert_string_equal(profile_string(a, i), profile_string(b, i));
  for (uint32_t i = 0; i < a->samples.count; i++) {
    assert_int_equal(profile_find_sample(b, profile_frames(a, i), 2, i + 1), i);
    assert_int_equal(profile_find_location(b, i, i), profile_frames(a, i)[1]);
    assert_int_equal(b->mappings.items[i].path, a->mappings.items[i].path);
    assert_int_equal(b->labels.items[i].number, i);
  }
}

TEST(each_failed_allocation_leaves_the_profile_consistent) {
  struct profile *expected = profile_full();
  const long live_count = allocation_live_count();
  long nth = 0;
  for (bool failed = true; failed;) {
    allocation_fail_nth(++nth);
    struct profile *profile = profile_full();
    failed = allocation_failed();
    assert_same(expected, profile);
    profile_free(profile);
    assert_int_equal(allocation_live_count(), live_count);
  }
  assert_true(nth > 50);
  profile_free(expected);
}

TEST(a_copy_is_whole_and_independent_or_leaves_nothing) {
  struct profile *original = profile_full(), *copy = NULL;
  const long live_count = allocation_live_count();
  for (long nth = 1; copy == NULL; nth++) {
    assert_int_equal(allocation_live_count(), live_count);
    allocation_fail_nth(nth);
    copy = profile_copy(original);
    assert_int_equal(allocation_failed(), copy == NULL);
  }
  profile_free(original);
  struct profile *expected = profile_full();
  profile_add_one_of_each(expected, 3);
  profile_add_one_of_each(copy, 3);
  assert_same(expected, copy);
  profile_free(expected);
  profile_free(copy);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(equal_strings_share_an_index),
      cmocka_unit_test(a_mapping_is_known_by_its_module_and_not_its_flags),
      cmocka_unit_test(a_location_is_known_by_its_place_or_else_its_lines),
      cmocka_unit_test(the_order_of_labels_does_not_matter),
      cmocka_unit_test(sums_saturate),
      cmocka_unit_test(types_are_limited_and_come_before_samples),
      cmocka_unit_test(a_stack_may_come_from_the_profile_itself),
      cmocka_unit_test(each_stack_holds_the_sum_of_its_samples),
      cmocka_unit_test(each_failed_allocation_leaves_the_profile_consistent),
      cmocka_unit_test(a_copy_is_whole_and_independent_or_leaves_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
