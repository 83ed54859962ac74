/* Each kind of rule, applied to a made-up stack. */
#include "signal/module.h"
#include "signal/step.h"
#include "signal/stubs.h"
#include "support/unit.h"

#include <string.h>

enum { STACK = 0x700000, WORDS = 256, TOP = STACK + 8 * WORDS };
enum { CODE = 0x400000, CALLER = CODE + 0x123, NOT_CODE = 0x900000 };

static uintptr_t words[WORDS];
static struct stack_view view;
static struct registers registers;

static int find_object(void *address, struct dl_find_object *result __attribute__((unused))) {
  return (uintptr_t)address - CODE < 0x1000 ? 0 : -1;
}

static int reset(void **state __attribute__((unused))) {
  memset(words, 0, sizeof words);
  view = (struct stack_view){.own = {STACK, TOP, (uintptr_t)words - STACK}};
  registers = (struct registers){.pc = CODE, .sp = STACK + 64, .fp = STACK + 128};
  loader.find_object = find_object;
  return 0;
}

static void put(uintptr_t address, uintptr_t word) { words[(address - STACK) / 8] = word; }

static enum step_result step(enum rule_kind kind, int32_t cfa_offset, uint16_t ra_slot,
                             uint16_t fp_slot) {
  const struct rule rule = {
      .kind = kind, .cfa_offset = cfa_offset, .ra_slot = ra_slot, .fp_slot = fp_slot};
  return step_apply(rule, false, &registers, &view);
}

static void assert_registers(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  assert_int_equal(registers.pc, pc);
  assert_int_equal(registers.sp, sp);
  assert_int_equal(registers.fp, fp);
}

TEST(a_frame_based_on_sp_passes_fp_on) {
  put(STACK + 88, CALLER);
  assert_int_equal(step(RULE_SP, 32, 1, 0), STEP_RETURNED);
  assert_registers(CALLER, STACK + 96, STACK + 128);
}

TEST(a_frame_based_on_fp_restores_fp) {
  put(STACK + 128, 77);
  put(STACK + 136, CALLER);
  assert_int_equal(step(RULE_FP, 16, 1, 2), STEP_RETURNED);
  assert_registers(CALLER, STACK + 144, 77);
}

TEST(an_epilogue_finds_fp_below_sp) {
  put(STACK + 56, 77);
  put(STACK + 64, CALLER);
  assert_int_equal(step(RULE_SP, 8, 1, 2), STEP_RETURNED);
  assert_registers(CALLER, STACK + 72, 77);
}

TEST(the_link_register_serves_one_step_only) {
  registers.lr = CALLER;
  assert_int_equal(step(RULE_SP, 0, 0, 0), STEP_RETURNED);
  assert_registers(CALLER, STACK + 64, STACK + 128);
  assert_int_equal(step(RULE_SP, 0, 0, 0), STEP_FAILED);
}

TEST(a_plt_entry_has_one_word_more_after_its_push) {
  static const uint8_t entry[STUB_SIZE] = {0xff, 0x25, [6] = 0x68, [11] = 0xe9};
  if (MACHINE_HAS_LR)
    SKIP("only the entries of x86-64 push");
  put(STACK + 64, CALLER);
  put(STACK + 72, CALLER + 1);
  for (uintptr_t offset = 0; offset < 32; offset++) {
    const uintptr_t pushed = offset % 16 >= 11;
    registers = (struct registers){.pc = CODE + offset, .sp = STACK + 64};
    assert_int_equal(step_apply(stub_rule(entry, offset % 16), true, &registers, &view),
                     STEP_RETURNED);
    assert_registers(CALLER + pushed, STACK + 72 + 8 * pushed, 0);
  }
}

TEST(a_signal_frame_gives_the_interrupted_registers) {
  const uintptr_t context = registers.sp + MACHINE_SIGNAL_CONTEXT;
  put(context + machine_register_offset(MACHINE_PC), CALLER);
  put(context + machine_register_offset(MACHINE_SP), TOP - 8);
  put(context + machine_register_offset(MACHINE_FP), 77);
  assert_int_equal(step(RULE_SIGNAL, 0, 0, 0), STEP_INTERRUPTED);
  assert_registers(CALLER, TOP - 8, 77);
  assert_int_equal(step(RULE_SIGNAL, 0, 0, 0), STEP_FAILED);
}

TEST(a_stack_ends_by_rule_or_at_a_null_return_address) {
  assert_int_equal(step(RULE_END, 0, 0, 0), STEP_OUTERMOST);
  assert_int_equal(step(RULE_SP, 16, 1, 0), STEP_OUTERMOST);
}

TEST(an_impossible_return_address_fails) {
  put(STACK + 64, 12);
  assert_int_equal(step(RULE_SP, 8, 1, 0), STEP_FAILED);
  put(STACK + 64, UINT64_C(1) << 60 | CALLER);
  assert_int_equal(step(RULE_SP, 8, 1, 0), MACHINE_HAS_LR ? STEP_RETURNED : STEP_FAILED);
}

TEST(a_step_off_the_stack_or_without_progress_fails) {
  for (size_t i = 0; i < WORDS; i++)
    words[i] = CALLER;
  assert_int_equal(step(RULE_SP, 8 * WORDS, 1, 0), STEP_FAILED);
  assert_int_equal(step(RULE_SP, 8, 1, 10), STEP_FAILED);
  assert_int_equal(step(RULE_SP, 12, 1, 0), STEP_FAILED);
  assert_int_equal(step(RULE_SP, 0, 1, 0), STEP_FAILED);
  assert_int_equal(step(RULE_SP, -16, 1, 0), STEP_FAILED);
  assert_registers(CODE, STACK + 64, STACK + 128);
}

TEST(code_without_rules_is_left_by_its_frame_pointer) {
  put(STACK + 128, STACK + 256);
  put(STACK + 136, CALLER);
  assert_int_equal(step(RULE_GUESS, 0, 0, 0), STEP_RETURNED);
  assert_registers(CALLER, STACK + 144, STACK + 256);
}

TEST(data_is_not_taken_for_a_frame_record) {
  put(STACK + 128, STACK + 128);
  put(STACK + 136, CALLER);
  assert_int_equal(step(RULE_GUESS, 0, 0, 0), STEP_FAILED); /* it points to itself */
  put(STACK + 128, STACK + 256);
  put(STACK + 136, STACK + 8);
  assert_int_equal(step(RULE_GUESS, 0, 0, 0), STEP_FAILED); /* it returns into the stack */
  put(STACK + 136, CALLER);
  registers.sp = STACK + 160;
  assert_int_equal(step(RULE_GUESS, 0, 0, 0), STEP_FAILED); /* it lies below sp */
}

TEST(a_frameless_leaf_is_believed_only_if_it_returns_into_a_module) {
  const struct rule rule = {.kind = RULE_GUESS};
  registers.fp = 1;
  put(registers.sp, registers.lr = NOT_CODE);
  assert_int_equal(step_apply(rule, true, &registers, &view), STEP_FAILED);
  put(registers.sp, registers.lr = CALLER);
  assert_int_equal(step_apply(rule, false, &registers, &view), STEP_FAILED);
  assert_int_equal(step_apply(rule, true, &registers, &view), STEP_RETURNED);
  assert_registers(CALLER, STACK + (MACHINE_HAS_LR ? 64 : 72), 1);
}

#define STEP_TEST(name) cmocka_unit_test_setup(name, reset)

int main(void) {
  const struct CMUnitTest tests[] = {
      STEP_TEST(a_frame_based_on_sp_passes_fp_on),
      STEP_TEST(a_frame_based_on_fp_restores_fp),
      STEP_TEST(an_epilogue_finds_fp_below_sp),
      STEP_TEST(the_link_register_serves_one_step_only),
      STEP_TEST(a_plt_entry_has_one_word_more_after_its_push),
      STEP_TEST(a_signal_frame_gives_the_interrupted_registers),
      STEP_TEST(a_stack_ends_by_rule_or_at_a_null_return_address),
      STEP_TEST(an_impossible_return_address_fails),
      STEP_TEST(a_step_off_the_stack_or_without_progress_fails),
      STEP_TEST(code_without_rules_is_left_by_its_frame_pointer),
      STEP_TEST(data_is_not_taken_for_a_frame_record),
      STEP_TEST(a_frameless_leaf_is_believed_only_if_it_returns_into_a_module),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
