/* The bounds of a running profile, against a million distinct stacks. */
#include "collect/stack_table.h"
#include "support/unit.h"
#include "unwind/modules.h"

enum { STACK_COUNT = 1000000, MAX_DEPTH = 64, CODE_START = 0x10000 };

static int64_t weight_of(uint64_t serial) { return 1000 + (int64_t)(serial % 7); }

/* `fill` makes the frames of one stack, and returns how many. */
static void check_bounded_and_true(size_t (*fill)(uint64_t serial, uint64_t *frames)) {
  struct profile *profile = profile_create();
  struct stack_table table = {.profile = profile, .modules.find = module_of_frame};
  assert_true(profile_add_type(profile, "cpu", "nanoseconds") >= 0);
  uint64_t frames[MAX_DEPTH];
  int64_t given = 0, kept = 0, folded = 0;
  for (uint64_t serial = 0; serial < STACK_COUNT; serial++) {
    const struct walked_stack stack = {.frames = frames, .depth = fill(serial, frames)};
    assert_true(stack_table_add(&table, &stack, 0, &(int64_t){weight_of(serial)}) >= 0);
    given += weight_of(serial);
  }

  const uint32_t overflow = (uint32_t)profile_add_named_location(profile, PROFILE_FRAME_OVERFLOW);
  for (size_t i = 0; i < profile->samples.count; i++) {
    const uint32_t root = profile_frames(profile, i)[profile->samples.items[i].depth - 1];
    *(root == overflow ? &folded : &kept) += profile_values(profile, i)[0];
  }
  assert_int_equal(kept + folded, given);
  assert_true(kept > given / 50 && folded > given / 2);
  assert_true(profile->samples.count <= STACK_TABLE_MAX_STACKS + STACK_TABLE_MAX_FOLDED + 1);
  assert_true(profile->frames.count <=
              STACK_TABLE_MAX_FRAMES + MAX_DEPTH + 2 * STACK_TABLE_MAX_FOLDED + 1);
  assert_true(profile->locations.count <=
              STACK_TABLE_MAX_LOCATIONS + MAX_DEPTH + STACK_TABLE_MAX_FOLDED + 1);

  const struct walked_stack first = {.frames = frames, .depth = fill(0, frames)};
  assert_int_equal(stack_table_add(&table, &first, 0, &(int64_t){1}), 0);
  assert_int_equal(profile_values(profile, 0)[0], weight_of(0) + 1);
  stack_table_free(&table);
  profile_free(profile);
}

static size_t fill_from_few_addresses(uint64_t serial, uint64_t *frames) {
  for (size_t i = 0; i < 5; i++)
    frames[i] = CODE_START + (serial >> 4 * i & 15);
  return 5;
}

static size_t fill_from_new_addresses(uint64_t serial, uint64_t *frames) {
  for (size_t i = 0; i < 4; i++)
    frames[i] = CODE_START + serial * 4 + i;
  return 4;
}

static size_t fill_deep(uint64_t serial, uint64_t *frames) {
  for (size_t i = 0; i < MAX_DEPTH; i++)
    frames[i] = CODE_START + (serial >> i & 1);
  return MAX_DEPTH;
}

TEST(too_many_stacks_fold_and_the_total_stays_true) {
  check_bounded_and_true(fill_from_few_addresses);
}
TEST(too_many_addresses_fold_and_the_total_stays_true) {
  check_bounded_and_true(fill_from_new_addresses);
}
TEST(too_many_frames_fold_and_the_total_stays_true) { check_bounded_and_true(fill_deep); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(too_many_stacks_fold_and_the_total_stays_true),
      cmocka_unit_test(too_many_addresses_fold_and_the_total_stays_true),
      cmocka_unit_test(too_many_frames_fold_and_the_total_stays_true),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
