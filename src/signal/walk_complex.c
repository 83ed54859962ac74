/* A walk follows only pc, sp and fp. This takes the rare step that needs more. */
#include "signal/walk.h"

static void set_known(struct all_registers *all, const struct registers *registers) {
  all_registers_set(all, MACHINE_PC, registers->pc);
  all_registers_set(all, MACHINE_SP, registers->sp);
  all_registers_set(all, MACHINE_FP, registers->fp);
  if (registers->lr != 0)
    all_registers_set(all, MACHINE_LR, registers->lr);
}

static enum step_result step_all(struct walker *walker, const struct walk_frame *from,
                                 struct stack_view *view) {
  return code_map_row(&walker->lookup, frame_address(from->frame))
             ? cfi_step(&walker->space.cfi, &walker->space.registers, view)
             : STEP_FAILED;
}

/* Goes over the frames before `at` again, now with every register that their rows restore. */
static void recover_registers(struct walker *walker, const struct walk_frame *at,
                              struct stack_view *view) {
  struct all_registers *all = &walker->space.registers;
  const bool is_exact = walker->lookup.is_exact;
  walker->lookup.is_exact = true;
  all->known = 0;
  if (walker->start != NULL)
    all_registers_copy(all, walker->start);
  for (unsigned number = 0; walker->context != NULL && number < MACHINE_REGISTERS; number++)
    all_registers_set(all, number, machine_register(walker->context, number));
  for (const struct walk_frame *frame = walker->frames; frame < at; frame++) {
    all_registers_set(all, MACHINE_SP, frame->sp);
    const enum step_result result = step_all(walker, frame, view);
    walker->lookup.is_exact = result == STEP_INTERRUPTED;
    if (result == STEP_FAILED)
      all->known = 0;
  }
  walker->lookup.is_exact = is_exact;
}

enum step_result walk_step_complex(struct walker *walker, const struct walk_frame *at,
                                   struct registers *registers, struct stack_view *view) {
  struct all_registers *all = &walker->space.registers;
  const uint64_t fp_bit = UINT64_C(1) << MACHINE_FP;
  all->known = 0;
  set_known(all, registers);
  enum step_result result = step_all(walker, at, view);
  if (result == STEP_FAILED || (all->known & fp_bit) == 0) {
    recover_registers(walker, at, view);
    set_known(all, registers);
    result = step_all(walker, at, view);
  }
  if (result == STEP_FAILED || result == STEP_OUTERMOST)
    return result;
  const uintptr_t *values = all->values;
  const uintptr_t fp = (all->known & fp_bit) != 0 ? values[MACHINE_FP] : registers->fp;
  if (result == STEP_RETURNED)
    return step_return_to(registers, values[MACHINE_PC], values[MACHINE_SP], fp);
  *registers = (struct registers){values[MACHINE_PC], values[MACHINE_SP], fp,
                                  MACHINE_HAS_LR ? values[MACHINE_LR] : 0};
  return result;
}
