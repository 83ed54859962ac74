/* The entry points of the private module. */
#include "unwind/cfi_space.h"

struct row_search {
  const struct cfi_target *target;
  uintptr_t from, to;
  cfi_row_callback *row;
  void *context;
};

static int on_row(void *argument, void *row, size_t row_size, unw_word_t start, unw_word_t end) {
  const struct row_search *search = argument;
  if (start >= search->to)
    return -UNW_ESTOPUNWIND;
  if (end > search->from)
    search->row(search->context, start, end,
                cfi_trial_rule(search->target, row, row_size, start, end));
  return 0;
}

static void rows(const struct cfi_target *target, uintptr_t function, uintptr_t from, uintptr_t to,
                 cfi_row_callback *row, void *context) {
  uintptr_t registers[MACHINE_REGISTERS] = {0};
  registers[MACHINE_PC] = function;
  struct cfi_space space = {target, registers, UINT64_MAX, NULL};
  struct row_search search = {target, from, to, row, context};
  unw_cursor_t cursor;
  if (cfi_space_cursor(&cursor, &space))
    unw_reg_states_iterate(&cursor, on_row, &search);
}

/* In the epilogue of a realigned frame, gcc's CFI goes on saying that fp is saved at [fp] after fp
 * has been restored. This detects that case: fp no longer points into the frame. */
static bool fp_is_restored(unw_cursor_t *caller, const uintptr_t *start, uintptr_t cfa) {
  const uintptr_t fp = start[MACHINE_FP];
  unw_save_loc_t saved;
  return (fp < start[MACHINE_SP] || fp >= cfa) &&
         unw_get_save_loc(caller, MACHINE_FP, &saved) == 0 && saved.type == UNW_SLT_MEMORY &&
         saved.u.addr == fp;
}

static enum step_result step(const struct cfi_target *target, struct stack_view *view,
                             const uintptr_t *start, uint64_t known, uint32_t steps,
                             struct registers *result) {
  struct cfi_space space = {target, start, known, view};
  unw_cursor_t cursor;
  if (!cfi_space_cursor(&cursor, &space))
    return STEP_FAILED;
  for (uint32_t left = steps; left > 0; left--) {
    const int stepped = unw_step(&cursor);
    if (stepped <= 0)
      return stepped == 0 && left == 1 ? STEP_OUTERMOST : STEP_FAILED;
  }
  struct registers caller = {0, 0, 0, 0};
  if (unw_get_reg(&cursor, UNW_REG_IP, &caller.pc) < 0 ||
      unw_get_reg(&cursor, UNW_REG_SP, &caller.sp) < 0)
    return STEP_FAILED;
  if (steps == 1 && fp_is_restored(&cursor, start, caller.sp))
    caller.fp = start[MACHINE_FP];
  else if (unw_get_reg(&cursor, MACHINE_FP, &caller.fp) < 0)
    return STEP_FAILED;
  caller.pc = machine_strip_signature(caller.pc);
  *result = caller;
  return STEP_RETURNED;
}

__attribute__((visibility("default"))) const struct cfi_module cpuprof_cfi_module_1 = {rows, step};
