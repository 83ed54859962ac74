/* Keeps threads that record an event away from the locks that a fork holds.
 *
 * After our fork handlers, fork takes further locks, such as stdio's. A thread may own one of those
 * while it allocates or waits, so it must not wait for ours without a limit. A fork therefore shuts
 * the gate and lets those inside leave before it takes our locks. */
#ifndef CPUPROF_PROCESS_GATE_H
#define CPUPROF_PROCESS_GATE_H

#include <stdbool.h>

/* After sampler_init, so that the gate shuts first and opens last. It may be repeated. */
void fork_gate_init(void);

/* False, with nothing to undo, once a fork has kept the gate shut for too long. All keep errno. */
bool fork_gate_enter(void);

/* The same with no wait, for a thread that holds a lock which a fork handler may well want. */
bool fork_gate_try(void);

void fork_gate_leave(void);

#endif
