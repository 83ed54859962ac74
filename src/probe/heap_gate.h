/* Keeps allocating threads away from the locks that a fork holds.
 *
 * After our fork handlers, fork takes further locks: other libraries' and stdio's. A thread may own
 * one of those while it allocates, so it must not wait for ours without a limit. A fork therefore
 * shuts the gate and lets those inside leave before it takes our locks. */
#ifndef CPUPROF_PROBE_HEAP_GATE_H
#define CPUPROF_PROBE_HEAP_GATE_H

#include <stdbool.h>

/* Once, after sampler_init, so that the gate shuts first and opens last. */
void heap_gate_init(void);

/* False, with nothing to undo, once a fork has kept the gate shut for too long. Both keep errno. */
bool heap_gate_enter(void);
void heap_gate_leave(void);

#endif
