#ifndef CPUPROF_UNWIND_COPY_SYSTEM_CALL_H
#define CPUPROF_UNWIND_COPY_SYSTEM_CALL_H
/* Finds the stack of a thread that is in a system call, from its memory alone, with no registers.
 *
 * The search is for the return address of a call to a function that enters the kernel. Dead frames
 * leave such addresses too. So the walk from it must end where the thread's stack does, each call
 * on the way that names its target must name the function before it, and no other may pass. */

#include "unwind/copy/walk.h"

struct still_stack {
  const uintptr_t *words;
  uintptr_t low;
  size_t size;
  bool reaches_end;
  /* The outermost frames of a recent sample, without its two innermost, and the sp of the last. */
  const uint64_t *outer;
  size_t outer_depth;
  uintptr_t root_sp;
  bool (*read_word)(void *context, uintptr_t address, uintptr_t *word); /* of any other memory */
  void *context;
};

/* On success `walk` has the frames, beginning with that function. */
bool system_call_find(struct copy_walk *walk, const struct still_stack *stack,
                      struct code_finder code);

#endif
