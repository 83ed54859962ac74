/* Brings the profiler up and down. The collector runs, with our SIGPROF handler installed, while
 * anyone has a hold on the profiler. */
#ifndef CPUPROF_PROCESS_PROFILER_H
#define CPUPROF_PROCESS_PROFILER_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* From a host thread, outside signal handlers. The first hold may call the loader, so take it
 * before any lock of ours: a constructor, which runs under the loader's lock, may be waiting for
 * that. */
int profiler_hold(struct error *error);
void profiler_release(void);
/* The last release waits for the collector. A caller without time leaves its own to the next. */
void profiler_release_later(void);

/* A hold that is never released, and the only one that a forked child inherits. It may be repeated.
 */
int profiler_hold_for_good(struct error *error);

/* For a process that descends from a profiled one, before it has other threads. If tasks are near
 * their limit, it leaves them to the host: its first hold then starts no thread. */
void profiler_spare_tasks(void);
/* While this is on, at load, further holds of such a process start none either. */
void profiler_keep_sparing(bool keeps);
bool profiler_goes_without_threads(void);

/* For a process that needs no collector: from now on it counts as held, and so do its children. */
int profiler_watch(struct error *error);
bool profiler_is_watching(void);
bool profiler_wants_collector(void);
/* False in a forked child that would be killed for it, or that spares tasks. */
bool profiler_may_start_threads(void);

/* Wrappers pass straight through unless the profiler is held, and by this very process: not by one
 * whose memory it shares, or has copied without fork. These are safe anywhere. */
bool profiler_is_held(void);
bool profiler_owns_process(void);
bool profiler_is_held_here(void);

/* Ends all our threads, for a call that needs the host's to be the only ones, and starts them
 * again. Both keep errno. */
void profiler_suspend_threads(void);
void profiler_resume_threads(void);

/* ---- Steps in the table of lifecycle.c ---- */

void profiler_init(void);
void profiler_reset(void);
void profiler_inherit_hold(void);
void profiler_start_childs_collector(void);
void profiler_stop_collector(void); /* no hold can be taken or released until the restart */
void profiler_restart_collector(void);

/* Ends the process if only our threads keep it alive. Where glibc counts them, it returns
 * PROFILER_END_COLLECTOR instead, and glibc calls exit once the collector has ended. */
int64_t profiler_end_if_alone(int64_t now_ns);
#define PROFILER_END_COLLECTOR INT64_MIN

#endif
