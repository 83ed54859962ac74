/* The alternate signal stack of an attached thread.
 *
 * The kernel's signal frame alone may not fit on what is left of a small stack, so a thread that
 * has no alternate stack gets ours. So does one whose own could not hold two frames: one for a
 * handler of the host's, and one for our signal on top of it. Rust's threads have such a stack on
 * processors with AMX. sigaltstack goes on reporting what the host has set. */
#ifndef CPUPROF_SOURCE_HOST_SIGNAL_STACK_H
#define CPUPROF_SOURCE_HOST_SIGNAL_STACK_H

#include "source/host/threads.h"

/* Both are for the thread itself, with signals blocked. */
void signal_stack_give(struct thread *thread);
void signal_stack_take_back(const struct thread *thread);

/* sigaltstack, as the host should see it. */
int signal_stack_exchange(const stack_t *stack, stack_t *before);

#endif
