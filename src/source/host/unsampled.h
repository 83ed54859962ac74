/* Tells profiles why threads were not sampled, in comments that begin with "not sampled: ". */
#ifndef CPUPROF_SOURCE_HOST_UNSAMPLED_H
#define CPUPROF_SOURCE_HOST_UNSAMPLED_H

#include "collect/session.h"
#include "source/host/threads.h"

/* Under threads_lock. Notes that a thread has run while no signal of ours could reach it. A NULL
 * `thread` is one that got no entry in the table. */
void unsampled_note(const struct thread *thread);

/* The rest are for the collector, without threads_lock. */

/* Adds what has been noted to each session in the list, and forgets it. */
void unsampled_tell(struct session *sessions);

/* If much of the session is unsampled though no thread had an obstacle, says in `profile` which
 * causes remain. Returns 0 or a negative errno value. */
int unsampled_explain_rest(const struct session *session, struct profile *profile);

#endif
