/* Pushes every window to Pyroscope, through forks and up to the end of the process. */
#ifndef CPUPROF_SINK_PUSH_PUSH_H
#define CPUPROF_SINK_PUSH_PUSH_H

#include "recording/windows.h"
#include "sink/pyroscope/target.h"

/* Registers the fork handlers, once. */
void push_init(void);

/* From a host thread. Without a service name it takes the program's. `windows` is as for
 * windows_add_sink. */
int push_start(const struct target_options *options, const struct window_options *windows,
               struct error *error);
int push_stop(struct error *error);

/* At load. Follows CPUPROFILE_PUSH, and warns if it cannot. */
void push_start_from_environment(void);

/* For preload/, after the last window has been cut: waits for it to be sent, for under 2 s in all.
 * If `is_final`, nothing is sent later. Safe in a signal handler, and keeps errno. */
void push_flush(bool is_final);

#endif
