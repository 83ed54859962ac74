/* Rows and expressions, from made-up tables. tests/unwind has those of real libraries. */
#include "signal/cfi.h"
#include "support/unit.h"

#include <string.h>

enum { HEADER = 0x10000, FUNCTION = 0x1000, FUNCTION_SIZE = 0x100, STACK = 0x700000 };
enum { COMMON_AT = 20, ENTRY_AT = 44, INSTRUCTIONS_AT = ENTRY_AT + 17 };

static uint8_t table[512];
static struct cfi cfi;

static void put(size_t at, int32_t number) { memcpy(table + at, &number, sizeof number); }

/* One function, whose first row is cfa = sp + 8 with the return address below that. */
static size_t make_table(const uint8_t *instructions, size_t size) {
  static const uint8_t common[] = {16,         0, 0,    0,    0,          0, 0,
                                   0,          1, 'z',  'R',  0,          1, 0x78,
                                   MACHINE_LR, 1, 0x1b, 0x0c, MACHINE_SP, 8, 0x80 + MACHINE_LR,
                                   1};
  memcpy(table, (const uint8_t[]){1, 0x1b, 0x03, 0x3b}, 4);
  put(8, 1);
  put(12, FUNCTION - HEADER);
  put(16, ENTRY_AT);
  memcpy(table + COMMON_AT, common, sizeof common);
  put(COMMON_AT, sizeof common - 4);
  put(ENTRY_AT, (int32_t)(INSTRUCTIONS_AT + size - ENTRY_AT - 4));
  put(ENTRY_AT + 4, ENTRY_AT + 4 - COMMON_AT);
  put(ENTRY_AT + 8, FUNCTION - (HEADER + ENTRY_AT + 8));
  put(ENTRY_AT + 12, FUNCTION_SIZE);
  memcpy(table + INSTRUCTIONS_AT, instructions, size);
  cfi.span = (struct span){.bytes = table, .low = HEADER, .size = INSTRUCTIONS_AT + size};
  return cfi.span.size;
}

#define TABLE(...)                                                                                 \
  make_table((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static bool has_row(intptr_t offset) { return cfi_find_row(&cfi, HEADER, FUNCTION + offset); }

static void expect_rule(intptr_t offset, enum rule_kind kind, int32_t cfa_offset, int fp_slot) {
  assert_true(has_row(offset));
  const struct rule rule = cfi_rule(&cfi);
  assert_int_equal(rule.kind, kind);
  assert_int_equal(rule.cfa_offset, cfa_offset);
  assert_int_equal(rule.fp_slot, fp_slot);
}

TEST(each_address_gets_its_own_row_and_none_outside_the_function) {
  TABLE(0x41, 0x0e, 16, 0x80 + MACHINE_FP, 2, 0x43, 0x0d, MACHINE_FP, 0x50, 0x0a, 0x0c, MACHINE_SP,
        8, 0xc0 + MACHINE_FP, 0x41, 0x0b);
  expect_rule(0, RULE_SP, 8, 0);
  expect_rule(3, RULE_SP, 16, 2);
  expect_rule(4, RULE_FP, 16, 2);
  expect_rule(20, RULE_SP, 8, 0);
  expect_rule(FUNCTION_SIZE - 1, RULE_FP, 16, 2);
  assert_false(has_row(-1));
  assert_false(has_row(FUNCTION_SIZE));
}

TEST(a_table_that_is_cut_short_anywhere_gives_no_row) {
  for (size_t size = TABLE(0x41, 0x0e, 16); size-- > 0;) {
    cfi.span.size = size;
    assert_false(has_row(1));
  }
}

TEST(damaged_instructions_give_no_row) {
  TABLE(0x0b);
  assert_false(has_row(0));
  TABLE(0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x41, 0x0a);
  assert_true(has_row(0));
  assert_false(has_row(1));
  TABLE(0x3f, 0);
  assert_false(has_row(0));
  TABLE(0x0f, 5, 0x30);
  assert_false(has_row(0));
}

/* The caller's sp, or 0 if the step fails. The stack's second word points at its sixth. */
static uintptr_t step_by_row(void) {
  const uintptr_t words[8] = {0, STACK + 40, 0, 0, 0x4444};
  struct stack_view view = {.own = {STACK, STACK + sizeof words, (uintptr_t)words - STACK}};
  struct all_registers registers = {0};
  all_registers_set(&registers, MACHINE_SP, STACK);
  all_registers_set(&registers, 3, STACK + 32);
  expect_rule(0, RULE_COMPLEX, 0, 0);
  if (cfi_step(&cfi, &registers, &view) != STEP_RETURNED)
    return 0;
  assert_int_equal(registers.values[MACHINE_PC], 0x4444);
  return registers.values[MACHINE_SP];
}

TEST(a_frame_may_rest_on_another_register_or_on_an_expression) {
  TABLE(0x0d, 3);
  assert_int_equal(step_by_row(), STACK + 40);
  TABLE(0x0f, 3, 0x70 + MACHINE_SP, 8, 0x06);
  assert_int_equal(step_by_row(), STACK + 40);
  TABLE(0x0f, 12, 0x35, 0x38, 0x1e, 0x31, 0x28, 1, 0, 0x1f, 0x70 + MACHINE_SP, 0, 0x16, 0x22);
  assert_int_equal(step_by_row(), STACK + 40);
}

TEST(an_expression_fails_if_it_loops_or_lacks_what_it_needs) {
  TABLE(0x0d, 4);
  assert_int_equal(step_by_row(), 0);
  TABLE(0x0f, 3, 0x2f, 0xfd, 0xff);
  assert_int_equal(step_by_row(), 0);
  TABLE(0x0f, 4, 0x31, 0x2f, 0xfc, 0xff);
  assert_int_equal(step_by_row(), 0);
  TABLE(0x0f, 2, 0x30, 0x22);
  assert_int_equal(step_by_row(), 0);
  TABLE(0x0f, 2, 0x38, 0x06);
  assert_int_equal(step_by_row(), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_address_gets_its_own_row_and_none_outside_the_function),
      cmocka_unit_test(a_table_that_is_cut_short_anywhere_gives_no_row),
      cmocka_unit_test(damaged_instructions_give_no_row),
      cmocka_unit_test(a_frame_may_rest_on_another_register_or_on_an_expression),
      cmocka_unit_test(an_expression_fails_if_it_loops_or_lacks_what_it_needs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
