/* A recording is a running profile: a source, a schedule and sinks. Every way into the library
 * makes one of these, and the collector keeps them all in one list.
 *
 * A recording without a sink runs until it is stopped, and a forked child does not have it. One
 * with sinks is lasting: it is saved when the process execs or ends, and goes on in a child. */
#ifndef CPUPROF_RECORDING_RECORDING_H
#define CPUPROF_RECORDING_RECORDING_H

#include "sink/sink.h"
#include "source/source.h"

#include <stdatomic.h>

enum schedule {
  SCHEDULE_NONE,
  SCHEDULE_CHECKPOINTS, /* the profile so far, again and again, so that it outlives a crash */
  SCHEDULE_WINDOWS      /* what is new in each stretch of time */
};

enum { RECORDING_MAX_FEEDS = 4 };

/* Whoever starts one fills in the first part, and leaves the rest zero. */
struct recording {
  const void *owner;        /* any address; with the title in the first feed, it finds this again */
  _Atomic bool *is_running; /* or NULL. It is kept true meanwhile (relaxed), for any context */
  enum schedule schedule;
  int64_t window_ns;
  struct sink *sinks; /* owned, even if the start fails */
  /* Only windows have more than one: a timed source, and then the counting ones. */
  struct feed feeds[RECORDING_MAX_FEEDS];
  size_t feed_count;

  struct recording *next;
  int64_t began_ns;
  int64_t due_ns;        /* when its window ends */
  int64_t clean_at_ns;   /* when its file last lacked nothing */
  int64_t not_before_ns; /* no checkpoint comes sooner, whatever else holds */
  bool has_windows;      /* it has delivered one, so the last must follow */
  bool has_warned;
  char title[];
};

struct draft;

#define RECORDING_TIMED_OUT                                                                        \
  "the stack dump ran out of time: allow it more, unless a thread is stuck in fork"

/* ---- For host threads ---- */

/* Starts a recording that has no sink, and holds the profiler while it runs. Two failures come
 * without a message: -EALREADY if the owner has one with this title, and -ENOSPC if it has `most`.
 */
int recording_start(const void *owner, size_t most, struct feed feed, struct error *error);

/* These give a draft of the profile so far, and draft_finish must follow. A NULL title is the
 * owner's newest recording. -ESRCH, without a message, if there is none. After any other failure it
 * runs on, so nothing is lost. Stopping with a NULL `out` discards the profile. `flags` is 0 or
 * CPUPROF_NO_DWARF. */
int recording_snapshot(const void *owner, const char *title, unsigned flags, struct draft *out,
                       struct error *error);
int recording_stop(const void *owner, const char *title, unsigned flags, struct draft *out,
                   struct error *error);

/* The same as a snapshot, of the newest recording that keeps only its last stretch of time. */
int recording_snapshot_recorder(struct draft *out, struct error *error);

/* Gives a draft of a counting or an instant source, and takes over `feed.before`. With a deadline
 * in the feed, or for a dump, it may return -ETIMEDOUT. */
int recording_take_once(struct feed feed, struct draft *out, struct error *error);

/* ---- On the collector ---- */

/* Puts a copy of `plan` into the list, and opens its feeds. The profiler must be held, and for a
 * lasting recording ending_watch must have been called. */
int recording_open(const struct recording *plan, struct recording **out, struct error *error);
struct recording *recording_find(const void *owner, const char *title);
struct recording *recording_find_recorder(void);
/* Ends it without saving. */
void recording_close(struct recording *recording);
/* Tells the user of a failure, unless the recording has had one already. */
void recording_warn(struct recording *recording, const struct error *error);

/* Saves a lasting recording and warns of a failure. OCCASION_LAST also closes it; if `wants_lines`,
 * a host thread must then call drafts_finish_queued. */
void recording_save(struct recording *recording, enum occasion occasion, bool wants_lines);
void recordings_save(enum occasion occasion, bool wants_lines);

/* False only if no lasting recording has anything to save. Safe on any thread, in any context. */
bool recordings_may_need_saving(void);

/* ---- Steps in the table of process/lifecycle.c ---- */

int64_t recordings_pass(int64_t now_ns);
void recordings_reset(void);
void recordings_begin_again(void);

#endif
