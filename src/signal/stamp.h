/* The time of a sample or a span: CLOCK_MONOTONIC, read in any context.
 *
 * It calls the vDSO directly. A host may wrap libc's function, with one that takes a lock or tells
 * another time. */
#ifndef CPUPROF_SIGNAL_STAMP_H
#define CPUPROF_SIGNAL_STAMP_H

#include <stdint.h>

int64_t stamp_now_ns(void);

/* What to add to a stamp to get the time since the Unix epoch. */
int64_t stamp_epoch_ns(void);

#endif
