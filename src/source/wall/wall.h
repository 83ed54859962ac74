/* The wall clock: the collector visits every thread in rounds, and gives the time since its last
 * visit to where the thread is now.
 *
 * A thread that has not run since keeps its last stack, at the cost of reading its CPU clock. One
 * that is blocked is walked from outside. Only one that is running, or whose stack cannot be walked
 * so, gets a signal. Rounds slow down to keep visits within a budget for the whole process, so a
 * thread may end long after its last visit; that time goes to the wait in which it was last seen.
 * All of this is only for the collector, without threads_lock. */
#ifndef CPUPROF_SOURCE_WALL_WALL_H
#define CPUPROF_SOURCE_WALL_WALL_H

#include "collect/session.h"

/* Visits a second. The first bounds the signals too. */
enum { WALL_MAX_ACTIVE_VISITS = 4000, WALL_MAX_IDLE_VISITS = 1000 };

/* 0 stops the clock. */
void wall_set_period(int64_t period_ns, void (*deliver)(const struct taken_sample *sample));

/* Makes a round if one is due, and returns how long until the next. */
int64_t wall_pass(int64_t now_ns);

/* Delivers the time that threads have waited up to now. */
void wall_settle(void);

/* Remembers a sample that came by signal, in case its thread stays where it is. */
void wall_note_sample(const struct taken_sample *sample);

/* The time of all threads that has been visited, ever. */
int64_t wall_counted_ns(void);

void wall_reset(void);

#endif
