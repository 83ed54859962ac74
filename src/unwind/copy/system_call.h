#ifndef CPUPROF_UNWIND_COPY_SYSTEM_CALL_H
#define CPUPROF_UNWIND_COPY_SYSTEM_CALL_H
/* Finds the stack of a thread that is in a system call, from its memory alone, with no registers.
 *
 * The search is for the innermost return address of a call to a function that enters the kernel.
 * Dead frames leave such addresses too. So the walk from it must be whole, and each call on the
 * way that names its target must name the function before it. */

#include "unwind/copy/walk.h"

struct still_stack {
  const uintptr_t *words;
  uintptr_t low;
  size_t size;
  bool reaches_end;
  bool (*read_word)(void *context, uintptr_t address, uintptr_t *word); /* of any other memory */
  void *context;
};

/* On success `walk` has the frames, beginning with that function. */
bool system_call_find(struct copy_walk *walk, const struct still_stack *stack,
                      struct code_finder code);

#endif
