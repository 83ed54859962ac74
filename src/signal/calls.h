#ifndef CPUPROF_SIGNAL_CALLS_H
#define CPUPROF_SIGNAL_CALLS_H
/* Recognizes the call before a return address, by which a word on a stack is judged to be one. */

#include "signal/span.h"

enum call_kind {
  CALL_NONE,
  CALL_UNKNOWN, /* through a register, or memory that a register points to */
  CALL_DIRECT,  /* `target` is the function */
  CALL_BY_SLOT, /* `target` holds the function's address, as for a call into another library */
};

enum { CALL_MOST_LEAF_BYTES = 16 << 10 }; /* an address further from a call's target is not its */

struct call_site {
  enum call_kind kind;
  uintptr_t target;
};

/* The call that ends at this address. A call of a PLT entry is one by its slot. */
struct call_site call_before(struct span *code, uintptr_t return_address);

#endif
