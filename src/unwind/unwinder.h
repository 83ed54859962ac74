/* The part of unwinding that runs outside signal handlers: it learns modules, has their rules
 * compiled, and finishes the walks that a handler had to give up.
 *
 * After unwinder_load, one thread at a time may call these. They take no loader lock and do not
 * call malloc, so they work whatever the host's threads are in the middle of. */
#ifndef CPUPROF_UNWIND_UNWINDER_H
#define CPUPROF_UNWIND_UNWINDER_H

#include "base/error.h"
#include "signal/walk.h"

/* Opens the private module that holds libunwind, and readies code_map. Any thread may call it, and
 * again; it calls dlopen. */
int unwinder_load(struct error *error);

/* Makes code_map know the rule for an address. False outside any module, or out of memory. */
bool unwinder_compile(uintptr_t address);

/* Walks a copy of a stack, compiling as it goes. Never returns WALK_DEFERRED. `walker` is scratch
 * space, and holds the frames afterwards. */
enum walk_result unwinder_finish(struct walker *walker, const struct stack_copy *copy);

#endif
