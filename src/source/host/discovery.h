/* Finds the threads that did not attach themselves: older ones, those of a host that opened us with
 * dlopen, and those made by a raw clone. Only the collector calls it. */
#ifndef CPUPROF_SOURCE_HOST_DISCOVERY_H
#define CPUPROF_SOURCE_HOST_DISCOVERY_H

#include <stdbool.h>
#include <stdint.h>

/* Enters every thread that exists now. Their CPU time so far is not part of any profile. */
void discovery_begin(void);

/* Brings the table up to date at once, while clocks may be running. */
void discovery_refresh(void);

/* Looks for threads that have come or gone, as often as is cheap. Returns how soon it would like to
 * look again. With `times_ends` it looks more often, because the wall clock counts a thread that
 * was found from outside until its end is noticed. */
int64_t discovery_poll(int64_t now_ns, bool times_ends);

/* Our pthread_create is the one that the host calls, so new threads are rarely a surprise. */
void discovery_note_wrappers_work(void);
bool discovery_wrappers_work(void);

#endif
