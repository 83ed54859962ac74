#ifndef CPUPROF_SOURCE_OUTSIDE_KERNEL_TIME_H
#define CPUPROF_SOURCE_OUTSIDE_KERNEL_TIME_H
/* Without privileges, perf drops each sample that falls in the kernel, and leaves no trace of it.
 * That time is what a thread's clock has beyond its samples. So that other gaps are not taken for
 * it, it is limited by the system time that the kernel's ticks have counted. */

#include "source/outside/targets.h"

/* Sends each thread's time in the kernel since the last call, as a frame without callers. */
void kernel_time_settle(struct targets *targets, struct target *target);

/* Sends time in the kernel under these callers. */
void kernel_time_send(struct targets *targets, struct target *target, struct target_thread *thread,
                      int64_t weight_ns, const uint64_t *callers, size_t depth);

#endif
