/* Settles what brief threads were left owing, when no later thread of their kind has drawn on it.
 *
 * On a busy machine a thread is often woken just after a tick and is done before the next, so ticks
 * see far less than their share. The threads' exact time is known, and it goes to the stacks last
 * seen in ended threads with the same start routine. With no such stack it stays unsampled. Only
 * for the collector. */
#ifndef CPUPROF_SOURCE_CPU_BRIEF_THREADS_H
#define CPUPROF_SOURCE_CPU_BRIEF_THREADS_H

#include "collect/session.h"

void arrears_note_sample(const struct taken_sample *sample);

/* Settles each pool that holds more than `least_ns`. */
void arrears_settle(int64_t least_ns, void (*deliver)(const struct taken_sample *sample));

void arrears_forget(void);

#endif
