/* The perf event that is a thread's fast clock, but for its period. */
#ifndef CPUPROF_SIGNAL_PERF_ATTRIBUTES_H
#define CPUPROF_SIGNAL_PERF_ATTRIBUTES_H

#include <linux/perf_event.h>

#define PERF_CLOCK_ATTRIBUTES                                                                      \
  {.size = sizeof(struct perf_event_attr),                                                         \
   .type = PERF_TYPE_SOFTWARE,                                                                     \
   .config = PERF_COUNT_SW_TASK_CLOCK,                                                             \
   .disabled = 1,                                                                                  \
   .exclude_kernel = 1,                                                                            \
   .exclude_hv = 1}

#endif
