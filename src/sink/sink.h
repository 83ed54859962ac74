/* Where a recording's profiles go: a file, a folder of windows, or a server. A recording without a
 * sink gives its profile to the caller, in memory. Every function runs on the collector, so none
 * may wait for another thread. */
#ifndef CPUPROF_SINK_SINK_H
#define CPUPROF_SINK_SINK_H

#include "collect/session.h"
#include "profile/kind.h"

/* Why a profile is being saved. */
enum occasion {
  OCCASION_SCHEDULE,     /* a checkpoint is due, or a window has ended */
  OCCASION_FLUSH,        /* the program has asked, or the files may soon be out of reach */
  OCCASION_EXEC,         /* the process may be about to vanish */
  OCCASION_BEFORE_LINES, /* OCCASION_LAST will follow, once DWARF has been read */
  OCCASION_LAST,
};

struct delivery {
  enum kind kind;
  enum occasion occasion;
  struct profile *profile; /* valid only during the call */
  /* Set only in a checkpoint for a sink that `appends`. `profile` is then the session's own, whose
   * indexes never change, and it does not include these gaps. */
  const struct session_gap *gaps;
  size_t gap_count;
};

/* How much of a profile a sink needs. Each includes the one before. */
enum detail { DETAIL_ADDRESSES, DETAIL_NAMES, DETAIL_LINES };

struct sink {
  const struct sink_type *type;
  enum detail detail; /* lines are added only to the last profile */
  bool appends;
  struct sink *next; /* in its recording */
};

/* `take` returns this when it can no longer change what it has written. It has begun a new file,
 * and wants only the samples that the old one lacks. */
#define SINK_WANTS_REST (-ESTALE)

/* Any function but `take` may be NULL. */
struct sink_type {
  /* Whether a profile is worth making. `has_news` is false if nothing has been added since the
   * last one. Without this function the answer is `has_news`. */
  bool (*wants)(struct sink *sink, enum kind kind, enum occasion occasion, bool has_news);
  int (*take)(struct sink *sink, const struct delivery *delivery, struct error *error);
  int64_t (*pass)(struct sink *sink); /* work of its own; returns how long the next may wait */
  void (*inherit)(struct sink *sink); /* in a forked child */
  void (*free)(struct sink *sink);
};

static inline void sink_free(struct sink *sink) {
  if (sink != NULL && sink->type->free != NULL)
    sink->type->free(sink);
}

#endif
