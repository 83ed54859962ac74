/* A session as the layers above use it: started, copied and ended from any thread. */
#ifndef CPUPROF_RECORDING_RECORDING_H
#define CPUPROF_RECORDING_RECORDING_H

#include "collect/session.h"

/* Holds the sampler and starts a session. */
int recording_start(const struct session_options *options, struct session **out,
                    struct error *error);

/* A complete, named profile that may still lack its lines. While it has a job it holds the sampler,
 * whose collector keeps the modules' files open. Zero is empty. */
struct recording_draft {
  struct profile *profile;
  struct lines_job *job;
};

/* Gives the caller a copy of the profile so far. The session runs on. */
int recording_snapshot(struct session *session, struct recording_draft *out, struct error *error);

/* Ends the session, releases the sampler and gives the caller the profile; a NULL `out` discards
 * it. After a failure the session runs on, so nothing is lost. */
int recording_stop(struct session *session, struct recording_draft *out, struct error *error);

/* Makes a profile of some other kind, on the collector. Its locations need not have names. */
typedef int recording_maker(void *argument, struct profile **out, struct error *error);

/* Holds the sampler, has the collector run `make`, and names the result. */
int recording_make(recording_maker *make, void *argument, struct recording_draft *out,
                   struct error *error);

/* The same without lines, for code that already runs on the collector. */
int recording_make_named(recording_maker *make, void *argument, struct profile **out,
                         struct error *error);

/* Must follow any call that fills a draft. It may take seconds, so hold no lock. The caller owns
 * the result, which is NULL for an empty draft. */
struct profile *recording_finish(const struct recording_draft *draft);

/* The same, with only the lines that can be read by this time on CLOCK_MONOTONIC; none for 0. */
struct profile *recording_finish_by(const struct recording_draft *draft, int64_t deadline_ns);

/* A complete, named copy without lines, for code that already runs on the collector. */
int recording_copy(struct session *session, struct profile **out, struct error *error);

#endif
