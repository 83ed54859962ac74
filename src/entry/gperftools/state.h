/* What ProfilerGetCurrentState tells.
 *
 * Behind the terminator of `profile_name`, gperftools 2.18 stores a pointer to its count of
 * samples, which a program may then poll. Ours points to a copy of `samples_gathered`. The
 * collector keeps that copy up to date once the pointer has been handed out. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_STATE_H
#define CPUPROF_ENTRY_GPERFTOOLS_STATE_H

#include "cpuprof/gperftools/profiler.h"

#include <stdint.h>

/* On the collector. Leaves the state as it is if no profile is running. */
void gperftools_state_fill(struct ProfilerState *state);

/* On any thread. Stores the pointer, if it fits behind the name. */
void gperftools_state_add_counter(struct ProfilerState *state);

/* On the collector. The count keeps its value if no profile is running. */
void gperftools_state_update_counter(void);

/* ---- Steps in the table of process/lifecycle.c ---- */

int64_t gperftools_state_pass(int64_t now_ns);
void gperftools_state_reset(void);

#endif
