/* The one way from a feed to a finished profile.
 *
 * The collector makes a draft: a complete profile with names from ELF symbols. Reading DWARF for
 * its lines can take seconds, so another thread does that, while the collector goes on. A draft for
 * a caller is finished by that caller. A draft for sinks waits in a queue for the thread that asked
 * for the save, and then goes back to the collector to be written. */
#ifndef CPUPROF_RECORDING_FINISH_H
#define CPUPROF_RECORDING_FINISH_H

#include "recording/recording.h"
#include "symbol/lines.h"

/* Zero is empty. A caller's draft holds the profiler for as long as it has a job. */
struct draft {
  struct profile *profile;
  struct lines_job *job; /* NULL if there are no lines to add */
  int64_t deadline_ns;   /* on CLOCK_MONOTONIC, for reading them; or 0 */
};

/* ---- On the collector ---- */

int draft_make(struct feed *feed, enum reading reading, enum detail detail, struct draft *out,
               struct error *error);

/* Whether any sink of a lasting recording wants a profile on this occasion. */
bool finish_is_wanted(struct recording *recording, enum occasion occasion);

/* Gives the sinks a profile of each feed. With `wants_lines` it may queue a draft, which takes the
 * recording's sinks along; the recording must then be closed. */
int finish_to_sinks(struct recording *recording, enum occasion occasion, bool wants_lines,
                    struct error *error);

/* ---- On other threads, holding no lock ---- */

/* These empty the draft, and return its profile, or NULL if it had none. The caller owns that. */
struct profile *draft_finish(struct draft *draft);
struct profile *draft_finish_without_lines(struct draft *draft);

/* Finishes the queued drafts, and waits for those that other threads have taken. It gives up after
 * a time, needs little stack, and is safe in a signal handler. */
void drafts_finish_queued(bool wants_lines);
bool drafts_are_unfinished(void);

/* In a forked child: the queued drafts are the parent's to finish. */
void drafts_reset(void);

#endif
