#ifndef CPUPROF_SOURCE_TREE_DESCENDANTS_H
#define CPUPROF_SOURCE_TREE_DESCENDANTS_H
/* Adds the CPU time of a serving process's descendants to its profiles.
 *
 * They are members of a channel that is on demand. Their timers always run, at the default rate,
 * and so cost an idle process nothing. They walk their stacks only during a round, which lasts
 * while a feed wants them. */

#include "collect/tree/inbox.h"
#include "source/source.h"

/* From a host thread, with the profiler held. Makes the channel, or takes over the one that the
 * process has joined if `is_heir`. Under `cpuprof record` it does nothing. A failure is told to
 * each profile that wants descendants. */
void descendants_prepare(bool is_heir);
/* The entry by which programs that the process runs find the channel, or NULL. */
char *descendants_entry(void);

/* The rest is for the collector. Opening does nothing unless the feed wants descendants. */
void descendants_open(struct feed *feed);
/* Once: replaces the feed's complete profile with one that has the descendants too, if any ran. */
int descendants_add(struct feed *feed, struct profile **profile, struct error *error);
void descendants_close(struct feed *feed);

/* ---- Steps in the table of process/lifecycle.c ---- */

int64_t descendants_pass(int64_t now_ns);
void descendants_reset(void);

#endif
