#ifndef CPUPROF_SIGNAL_EPILOGUE_H
#define CPUPROF_SIGNAL_EPILOGUE_H
/* Makes a row of CFI for x86-64 code that has none, by reading ahead to its return.
 *
 * Whatever a function has done to the stack, it undoes on each way out. So one path from the
 * address to a `ret` shows where the return address and the saved registers are. Nothing on the
 * stack is looked at, and so a dead frame cannot be taken for a caller. Like signal/cfi.h, this is
 * a pure function of the bytes in a span, and takes bounded time.
 *
 * Code that itself never returns can mislead it. So a walk checks the first return address that
 * such a row gives, by the call before it. */

#include "signal/cfi.h"
#include "signal/effects.h"

enum {
  EPILOGUE_MOST_INSTRUCTIONS = 1 << 13 /* in each of three stages */,
  EPILOGUE_VISIT_SLOTS = 1024
};

struct epilogue {
  /* The caller sets these two. */
  bool is_exact; /* the address is an instruction's; otherwise it is the last byte of a call */
  bool is_jit;   /* such code has data and calls that never return, so only a short path counts */

  /* Working space that a handler's stack lacks. */
  uint8_t stage;
  bool has_called, needs_frame, has_changed_sp; /* of the call at `sp_at_call`, and since */
  int32_t number_in_rax;
  unsigned steps_left;
  struct value sp_at_call;
  struct x86_instruction instruction;
  struct effects effects;
  uint8_t visits[EPILOGUE_VISIT_SLOTS];
};

/* Reads the code through cfi->span, and sets the row as cfi_find_row does. False if no return can
 * be reached, and always on aarch64. */
bool epilogue_find_row(struct epilogue *epilogue, struct cfi *cfi, uintptr_t address);

/* After cfi_find_row: whether the entry may be false. Much assembly has an entry without any rules,
 * which claims that the function never touches the stack. */
static inline bool epilogue_doubts_row(const struct cfi *cfi) {
  enum { LEAST_FUNCTION_BYTES = 64 };
  return !MACHINE_HAS_LR && cfi->is_blank && cfi->function_size >= LEAST_FUNCTION_BYTES;
}

#endif
