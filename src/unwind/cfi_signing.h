/* Part of cpuprof-unwind.so. Hides DW_CFA_AARCH64_negate_ra_state, which libunwind rejects before
 * 1.8. The opcode only says whether the return address is signed, and a walk strips every one. */
#ifndef CPUPROF_UNWIND_CFI_SIGNING_H
#define CPUPROF_UNWIND_CFI_SIGNING_H

#include "unwind/cfi.h"

/* The call frame instructions of a CIE or an FDE. */
struct cfi_program {
  uintptr_t start, end;
  uintptr_t parsed; /* where some instruction begins; `start` at first */
};

/* Returns `word`, read from the aligned `address`, with DW_CFA_nop for each such opcode in it. */
uintptr_t cfi_signing_hide(struct cfi_program *program, const struct cfi_target *target,
                           uintptr_t address, uintptr_t word);

#endif
