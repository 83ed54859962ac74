/* The perf task clock, in user mode only, which gives rates above the kernel's tick.
 *
 * With kernel mode it would cut system calls short, so the thread's timer goes on sampling that. A
 * thread gets the clock once it has shown that it is worth the cost: see signal/perf_event.h. */
#ifndef CPUPROF_SOURCE_CPU_PERF_CLOCK_H
#define CPUPROF_SOURCE_CPU_PERF_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* At load. Returns 0. */
int perf_clock_attach(struct error *error);

/* The rest are for the collector, without threads_lock. */

/* 0 takes the clock from every thread. A seccomp filter may kill the process for asking, so under
 * one it needs a trial first, or a user who `insists` where none can be made. */
void perf_clock_set_period(int64_t period_ns, bool insists);

/* Gives the clock to the threads that want it. */
void perf_clock_serve(void);

bool perf_clock_is_in_use(void);

/* The comment that says why it is wanted but cannot be had, or NULL. */
const char *perf_clock_obstacle(void);

void perf_clock_reset(void);

/* Whether threads could not open such a clock for themselves. Any thread may ask. */
bool perf_clock_needs_collector(int64_t period_ns, bool insists);

#endif
