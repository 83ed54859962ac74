/* The things that can be profiled, behind one interface, and the table of them by kind.
 *
 * There are three families. A timed source (CPU, wall) adds samples to a session of each feed. A
 * counting source (heap, waits, holders, thread creation) keeps one set of totals for the whole
 * process. An instant source (stack dump, jemalloc) gathers what there is at the moment of asking.
 */
#ifndef CPUPROF_SOURCE_SOURCE_H
#define CPUPROF_SOURCE_SOURCE_H

#include "collect/session.h"
#include "profile/kind.h"
#include "profile/recent.h"

/* A source as one recording uses it. The recording fills in the first part, and the rest is zero.
 */
struct feed {
  enum kind kind;
  unsigned flags;                  /* those of cpuprof_snapshot_with */
  struct session_options sampling; /* for a timed source */
  bool wants_descendants; /* for CPU time that is read once: see source/tree/descendants.h */
  /* For a dump: the return address at which the calling thread's stack starts, or NULL on a thread
   * of ours, and the time on CLOCK_MONOTONIC by which it must be done. */
  const void *caller;
  int64_t deadline_ns;
  struct profile *before; /* owned, or NULL: totals without lines, which a reading leaves out */

  struct session *session; /* a timed source's */
  struct recent recent;
  struct descendants *descendants;
  void *gathered;  /* an instant source's */
  bool was_on;     /* a counting source had a rate when the window began */
  bool omits_peak; /* a heap is read without peak_space */
};

enum reading {
  READ_ADDRESSES,  /* all so far, without names */
  READ_SO_FAR,     /* all so far */
  READ_SHARED,     /* all so far, only to be written as pprof: see profile_add_shared_sample */
  READ_WINDOW,     /* what is new since the last window; the next one begins */
  READ_LAST_WINDOW /* the same, with nothing left over for the next one */
};

/* Any function but `read` may be NULL. */
struct source {
  /* At load. -ENOTSUP says what is missing, such as a library of wrappers. */
  int (*attach)(struct error *error);
  /* From a host thread. */
  int (*set_rate)(uint64_t rate, struct error *error);
  /* On the thread that asks, before `read`: what the collector may not do, or must not wait for. */
  int (*gather)(struct feed *feed, struct error *error);

  /* On the collector. `read` may leave naming to feed_read, and its caller owns *out. */
  int (*open)(struct feed *feed, struct error *error);
  int (*read)(struct feed *feed, enum reading reading, struct profile **out, struct error *error);
  void (*close)(struct feed *feed);

  /* For a counting source. */
  struct sites *sites;
  uint64_t default_rate;
  bool starts_by_itself; /* once its library is loaded, without being asked */
  void (*reset)(void);   /* in a forked child */
};

extern const struct source cpu_source, wall_source, heap_source, locks_source, holders_source,
    threadcreate_source, dump_source, jemalloc_source;
extern const struct source *const sources[KIND_COUNT];

/* 0, or -ENOTSUP with what is missing. */
int source_check(enum kind kind, struct error *error);
/* For a counting source, the first rate that is not 0 holds the profiler for good, unless that is
 * watching already. Forked children go on at the same rates. */
int source_set_rate(enum kind kind, uint64_t rate, struct error *error);
uint64_t source_rate(enum kind kind);
/* False only if this process has made no record of the kind. Safe in any context. */
bool source_may_have_news(enum kind kind);

/* These run on the collector. */

/* Begins at this moment. With `is_windowed`, a counting source leaves out what it has so far. */
int feed_open(struct feed *feed, bool is_windowed, struct error *error);
/* Gives a profile without lines. *out is NULL for a window in which the source was off. After a
 * failure the feed has lost nothing, unless it is timed and a window has ended. */
int feed_read(struct feed *feed, enum reading reading, struct profile **out, struct error *error);
/* Whether it has something that has not been saved. */
bool feed_has_news(const struct feed *feed);
void feed_close(struct feed *feed);

/* ---- Steps in the table of process/lifecycle.c ---- */

void sources_attach(void);
void sources_lock(void);
void sources_unlock(void);
void sources_reset(void);

#endif
