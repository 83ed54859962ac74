#include "signal/step.h"

#include "signal/module.h"

#include <dlfcn.h>

/* A frame pointer further than this above sp is taken for ordinary data. */
#define GUESS_MAX_FRAME ((uintptr_t)256 << 10)

enum step_result step_return_to(struct registers *registers, uintptr_t pc, uintptr_t sp,
                                uintptr_t fp) {
  pc = machine_strip_signature(pc);
  if (pc == 0)
    return STEP_OUTERMOST;
  if (pc < MACHINE_PAGE || pc != frame_address(pc))
    return STEP_FAILED;
  *registers = (struct registers){.pc = pc, .sp = sp, .fp = fp};
  return STEP_RETURNED;
}

static enum step_result step_from_cfa(struct rule rule, uintptr_t cfa, struct registers *registers,
                                      struct stack_view *view) {
  uintptr_t pc = registers->lr;
  uintptr_t fp = registers->fp;
  /* A return address of 0 ends a stack, but a link register of 0 is one that we do not have. */
  if (rule.ra_slot == 0 ? pc == 0 : !stack_load(view, cfa - 8 * (uintptr_t)rule.ra_slot, &pc))
    return STEP_FAILED;
  if (rule.fp_slot != 0 && !stack_load(view, cfa - 8 * (uintptr_t)rule.fp_slot, &fp))
    return STEP_FAILED;
  /* Stacks grow down, but a frame based on fp may have called onto another stack. */
  if (rule.kind != RULE_FP && cfa < registers->sp + (rule.ra_slot != 0))
    return STEP_FAILED;
  return step_return_to(registers, pc, cfa, fp);
}

static enum step_result step_out_of_signal(struct registers *registers, struct stack_view *view) {
  const uintptr_t context = registers->sp + MACHINE_SIGNAL_CONTEXT;
  const bool loaded =
      stack_load(view, context + machine_register_offset(MACHINE_PC), &registers->pc) &&
      stack_load(view, context + machine_register_offset(MACHINE_SP), &registers->sp) &&
      stack_load(view, context + machine_register_offset(MACHINE_FP), &registers->fp) &&
      (!MACHINE_HAS_LR ||
       stack_load(view, context + machine_register_offset(MACHINE_LR), &registers->lr));
  return loaded ? STEP_INTERRUPTED : STEP_FAILED;
}

/* Guesses that the function has pushed nothing. Fails unless it would then return into a module. */
static enum step_result guess_frameless(struct registers *registers, struct stack_view *view) {
  uintptr_t pc = machine_strip_signature(registers->lr);
  struct dl_find_object object;
  if ((!MACHINE_HAS_LR && !stack_load(view, registers->sp, &pc)) ||
      loader.find_object((void *)pc, &object) != 0)
    return STEP_FAILED;
  return step_return_to(registers, pc, registers->sp + (MACHINE_HAS_LR ? 0 : 8), registers->fp);
}

static enum step_result guess(bool interrupted, struct registers *registers,
                              struct stack_view *view) {
  const uintptr_t record = registers->fp;
  uintptr_t pc;
  uintptr_t fp;
  if (record - registers->sp < GUESS_MAX_FRAME && stack_load_guess(view, record, &fp) &&
      stack_load_guess(view, record + 8, &pc) && fp != record &&
      !stack_range_holds(&view->own, pc) &&
      step_return_to(registers, pc, record + 16, fp) == STEP_RETURNED)
    return STEP_RETURNED;
  if (interrupted)
    return guess_frameless(registers, view);
  /* By the ABI, entry code clears fp before its first call. */
  return record == 0 && view->own.high - registers->sp < MACHINE_PAGE ? STEP_OUTERMOST
                                                                      : STEP_FAILED;
}

enum step_result step_apply(struct rule rule, bool interrupted, struct registers *registers,
                            struct stack_view *view) {
  const uintptr_t offset = (uintptr_t)(intptr_t)rule.cfa_offset;
  switch (rule.kind) {
  case RULE_SP:
    return step_from_cfa(rule, registers->sp + offset, registers, view);
  case RULE_FP:
    return step_from_cfa(rule, registers->fp + offset, registers, view);
  case RULE_SIGNAL:
    return step_out_of_signal(registers, view);
  case RULE_END:
    return STEP_OUTERMOST;
  default:
    return guess(interrupted, registers, view);
  }
}
