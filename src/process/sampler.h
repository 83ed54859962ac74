/* Brings the engine up and down. Any host thread may call these, outside signal handlers. */
#ifndef CPUPROF_PROCESS_SAMPLER_H
#define CPUPROF_PROCESS_SAMPLER_H

#include "base/error.h"

#include <stdbool.h>

/* Registers for fork and asks the loader for what we need later. Call it at load, and again freely.
 * It starts no thread or timer. */
void sampler_init(void);

/* Registers the fork handlers that take our locks, once. The earlier the better: they then run
 * after all others before a fork, and another's may wait for a thread that needs one of ours. */
void sampler_register_fork_locks(void);

/* The collector runs, with our SIGPROF handler installed, while anyone holds the sampler. Holding
 * it also attaches the calling thread. A forked child starts with no holders. */
int sampler_hold(struct error *error);
void sampler_release(void);

/* At load: has fork hold further locks, which the collector takes and under which memory is
 * allocated. */
void sampler_add_fork_locks(void (*before)(void), void (*after)(bool in_child));

/* For a fork handler, in the child: runs `begin` as a collector's call, and holds the sampler. That
 * cannot fail, because callers do the collector's work where there is none. */
void sampler_hold_in_child(void (*begin)(void *unused));

/* Wrappers pass straight through unless the sampler is held, and by this very process: not by one
 * whose memory it shares, or has copied without fork. These are safe anywhere. */
bool sampler_is_held(void);
bool sampler_owns_process(void);
bool sampler_is_held_here(void);

/* Ends our threads, for a call that needs the host's to be the only ones, and starts them again.
 * Both keep errno. */
void sampler_suspend_threads(void);
void sampler_resume_threads(void);

#endif
