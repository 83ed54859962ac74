/* Part of cpuprof-unwind.so. Shows libunwind our own process as a remote address space. */
#ifndef CPUPROF_UNWIND_CFI_SPACE_H
#define CPUPROF_UNWIND_CFI_SPACE_H

#include "unwind/cfi.h"

#include <libunwind.h>

/* A trial runs on made-up registers and memory whose values show where they came from. Register r
 * holds about TRIAL_REGISTER(r), and the word at such an address holds that address ^ TRIAL_LOADED.
 * No real address is that high. */
#define TRIAL_REGISTER(number) (((uintptr_t)(number) + 0x100) << 48)
#define TRIAL_LOADED ((uintptr_t)1 << 62)

/* What one cursor's accessors answer from. */
struct cfi_space {
  const struct cfi_target *target;
  const uintptr_t *registers;
  uint64_t known;          /* a bit for each register that may be read */
  struct stack_view *view; /* NULL in a trial */
};

bool cfi_space_cursor(unw_cursor_t *cursor, struct cfi_space *space);

/* Turns one of libunwind's rows for [start, end) into a rule, by applying it in trials. */
struct rule cfi_trial_rule(const struct cfi_target *target, void *row, size_t row_size,
                           uintptr_t start, uintptr_t end);

#endif
