/* A session as the layers above use it: started, copied and ended from any thread. */
#ifndef CPUPROF_API_RECORDING_H
#define CPUPROF_API_RECORDING_H

#include "sampler/session.h"

/* Holds the sampler and starts a session. */
int recording_start(const struct session_options *options, struct session **out,
                    struct error *error);

/* Gives the caller a complete, named copy of the profile so far. The session runs on. */
int recording_snapshot(struct session *session, struct profile **out, struct error *error);

/* Ends the session, releases the sampler and gives the caller the profile; a NULL `out` discards
 * it. After a failure the session runs on, so nothing is lost. */
int recording_stop(struct session *session, struct profile **out, struct error *error);

/* recording_snapshot for code that already runs on the collector. */
int recording_copy(struct session *session, struct profile **out, struct error *error);

#endif
