/* Pushes every window to Pyroscope, through forks and up to the end of the process. */
#ifndef CPUPROF_RECORDING_PUSH_H
#define CPUPROF_RECORDING_PUSH_H

#include "recording/windows.h"
#include "sink/pyroscope/target.h"

/* From a host thread. Without a service name it takes the program's. `windows` is as for
 * windows_add_sink. */
int push_start(const struct target_options *options, const struct window_options *windows,
               struct error *error);
int push_stop(struct error *error);

/* ---- Steps in the table of process/lifecycle.c ---- */

void push_close_gate(void);
void push_open_gate(void);
void push_reset(void);
void push_stop_thread(void);
void push_start_thread(void);

/* After the last window has ended: waits for it to be sent, for under 2 s in all. After the second,
 * nothing is sent any more. Both are safe in a signal handler. */
void push_flush(void);
void push_flush_last(void);

#endif
