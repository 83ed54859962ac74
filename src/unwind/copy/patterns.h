#ifndef CPUPROF_UNWIND_COPY_PATTERNS_H
#define CPUPROF_UNWIND_COPY_PATTERNS_H
/* Finds a few patterns in a file's x86-64 code, for system_call.c. */

#include "unwind/copy/file_rules.h"

/* Whether the function between two link-time addresses makes a system call, other than one that the
 * vDSO usually spares it. */
bool pattern_enters_kernel(const struct file_rules *rules, uint64_t start, uint64_t limit);

/* Whether the code between two link-time addresses may hold a jump to `target`. */
bool pattern_jumps_to(const struct file_rules *rules, uint64_t start, uint64_t limit,
                      uint64_t target);

/* What the prologue at this link-time address subtracts from sp, or 0. */
uint32_t pattern_local_bytes(const struct file_rules *rules, uint64_t start);

#endif
