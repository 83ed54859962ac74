#ifndef CPUPROF_UNWIND_COPY_CALL_SITE_H
#define CPUPROF_UNWIND_COPY_CALL_SITE_H
/* Reads the few instructions by which a word on a stack is judged to be a return address. */

#include "unwind/copy/file_rules.h"

enum call_kind {
  CALL_NONE,
  CALL_UNKNOWN, /* through a register, or memory that a register points to */
  CALL_DIRECT,  /* `target` is the function */
  CALL_BY_SLOT, /* `target` holds the function's address, as for a call into another library */
};

struct call_site {
  enum call_kind kind;
  uint64_t target;
};

/* The call that ends at this link-time address. A call of a PLT entry is one by its slot. */
struct call_site call_site_before(const struct file_rules *rules, uint64_t return_address);

/* Whether the function between two link-time addresses makes a system call, other than one that the
 * vDSO usually spares it. Only for x86-64. */
bool call_site_enters_kernel(const struct file_rules *rules, uint64_t start, uint64_t limit);

/* Whether the code between two link-time addresses may hold a jump to `target`. Only for x86-64. */
bool call_site_jumps_to(const struct file_rules *rules, uint64_t start, uint64_t limit,
                        uint64_t target);

/* What the prologue at this link-time address subtracts from sp, or 0. Only for x86-64. */
uint32_t call_site_local_bytes(const struct file_rules *rules, uint64_t start);

#endif
