/* The kernel's CPU clocks of a thread of this process, by its id. */
#ifndef CPUPROF_SOURCE_CPU_CPU_CLOCK_H
#define CPUPROF_SOURCE_CPU_CPU_CLOCK_H

#include "base/clock.h"
#include "signal/weight.h"

/* -1 if the thread has ended. */
static inline int64_t cpu_clock_read_ns(int tid) { return weight_clock_of_ns(tid); }

/* The coarse clock moves once a tick. */
static inline int64_t cpu_clock_tick_ns(void) {
  struct timespec step = {0, 0};
  clock_getres(CLOCK_MONOTONIC_COARSE, &step);
  return step.tv_nsec >= NS_PER_MS / 2 ? step.tv_nsec : 10 * NS_PER_MS;
}

#endif
