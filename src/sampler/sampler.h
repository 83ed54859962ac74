/* Brings the engine up and down. Any host thread may call these, outside signal handlers. */
#ifndef CPUPROF_SAMPLER_SAMPLER_H
#define CPUPROF_SAMPLER_SAMPLER_H

#include "base/error.h"

#include <stdbool.h>

/* Registers for fork and asks the loader for what we need later. Call it at load, and again freely.
 * It starts no thread or timer. */
void sampler_init(void);

/* The collector runs, with our SIGPROF handler installed, while anyone holds the sampler. Holding
 * it also attaches the calling thread. A forked child starts with no holders. */
int sampler_hold(struct error *error);
void sampler_release(void);

/* Whether the sampler is held, by this very process and not by one whose memory it shares or has
 * copied without fork. Wrappers pass straight through otherwise. Safe anywhere. */
bool sampler_is_held(void);
bool sampler_is_held_here(void);

/* Ends the collector for as long as `function` runs, for calls that need a single thread. */
int sampler_without_threads(int (*function)(const void *argument), const void *argument);

#endif
