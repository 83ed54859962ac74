/* The alternate signal stack of an attached thread. The kernel's signal frame alone may not fit on
 * what is left of a small stack, so a thread that has none gets ours, which the host never sees. */
#ifndef CPUPROF_SOURCE_HOST_SIGNAL_STACK_H
#define CPUPROF_SOURCE_HOST_SIGNAL_STACK_H

#include "source/host/threads.h"

/* Both are for the thread itself, with signals blocked. Giving also notes whether the thread's own
 * alternate stack is too small for our handler. */
void signal_stack_give(struct thread *thread);
void signal_stack_take_back(const struct thread *thread);

/* sigaltstack, as the host should see it. */
int signal_stack_exchange(const stack_t *stack, stack_t *before);

#endif
