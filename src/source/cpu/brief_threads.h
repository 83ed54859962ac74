/* Gives stacks to the CPU time of brief threads that no sample has covered.
 *
 * On a busy machine a thread is often woken just after a tick and is done before the next, so ticks
 * see far less than their share. Such a thread leaves its uncovered time in the pool of its start
 * routine (see signal/weight.h). If no later thread draws on the pool, the time goes to the stacks
 * last seen in ended threads with that routine. With no such stack it stays unsampled. Only for the
 * collector. */
#ifndef CPUPROF_SOURCE_CPU_BRIEF_THREADS_H
#define CPUPROF_SOURCE_CPU_BRIEF_THREADS_H

#include "collect/session.h"

void brief_threads_note_sample(const struct taken_sample *sample);

/* Settles each pool that holds more than `least_ns`. */
void brief_threads_settle(int64_t least_ns, void (*deliver)(const struct taken_sample *sample));

void brief_threads_forget(void);

#endif
