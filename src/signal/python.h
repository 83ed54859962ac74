/* Adds Python's frames to the stacks of this process. It is safe wherever signals are blocked. */
#ifndef CPUPROF_SIGNAL_PYTHON_H
#define CPUPROF_SIGNAL_PYTHON_H

#include "signal/python_chain.h"

/* unwind/python.c sets this at load. */
extern struct python_search {
  bool is_wanted;
  uintptr_t section, section_bytes; /* as in struct python_module, for the program */
} python_search;

/* For a thread that stands still; or with `own_stack` for the caller, whose `tid` may be 0. Returns
 * NULL, or what the stack may now lie in, for python_release. */
struct python_room *python_add_frames(struct mixed_stack *stack, int tid, struct python_hint *hint,
                                      const struct stack_bounds *own_stack);

/* It accepts NULL. */
void python_release(struct python_room *room);

/* Why the stacks of a process that runs Python lack its frames, or NULL. */
const char *python_comment(void);

#endif
