/* Saves the lasting recordings when the process execs or ends, however that comes. */
#ifndef CPUPROF_RECORDING_ENDING_H
#define CPUPROF_RECORDING_ENDING_H

#include "base/clock.h"
#include "base/error.h"

#include <stdbool.h>

/* The collector needs nothing from the host, so only a stalled disk should take this long. */
#define ENDING_PATIENCE_NS (30 * NS_PER_S)

/* From a host thread, before a lasting recording is opened. Holds the profiler for good, and sees
 * to it that quick_exit and the deadly signals reach the steps below. It may be repeated. */
int ending_watch(struct error *error);
/* The same without the hold, for a caller that has the profiler watching. */
void ending_watch_signals(void);

/* Whether the process may vanish at any moment, so that no write should begin. */
bool ending_is_near(void);

/* ---- Steps in the table of process/lifecycle.c ---- */

/* These are safe in a signal handler, and give up after a time. */
void ending_save_so_far(void);
void ending_call_off(void); /* undoes ending_save_so_far, after an exec that failed */
void ending_save_last(void);
/* Without lines: a signal is ending the process, whose other threads run on until this is done. */
void ending_save_last_quickly(void);
/* Without us the process would be dead already, so another thread must not give it a new status. */
void ending_wait_if_dying(void);

void ending_flush(void); /* on the collector */
void ending_reset(void);

#endif
