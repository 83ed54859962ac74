/* The kernel's CPU clocks of a thread of this process, by its id. */
#ifndef CPUPROF_SAMPLER_CPU_CLOCK_H
#define CPUPROF_SAMPLER_CPU_CLOCK_H

#include "base/clock.h"

enum cpu_clock_kind {
  CPU_CLOCK_TICKS = 0, /* user and kernel time, counted a whole tick at a time */
  CPU_CLOCK_EXACT = 2,
};

static inline clockid_t cpu_clock_of(int tid, enum cpu_clock_kind kind) {
  enum { PER_THREAD = 4 };
  return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD | kind);
}

/* -1 if the thread has ended. */
static inline int64_t cpu_clock_read_ns(int tid) {
  return clock_read_ns(cpu_clock_of(tid, CPU_CLOCK_EXACT));
}

/* The coarse clock moves once a tick. */
static inline int64_t cpu_clock_tick_ns(void) {
  struct timespec step = {0, 0};
  clock_getres(CLOCK_MONOTONIC_COARSE, &step);
  return step.tv_nsec >= NS_PER_MS / 2 ? step.tv_nsec : 10 * NS_PER_MS;
}

#endif
