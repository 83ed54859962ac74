/* The range of time that --since and --until ask for, and cutting profiles to it. */
#ifndef CPUPROF_CLI_RANGE_H
#define CPUPROF_CLI_RANGE_H

#include "cli/command.h"
#include "profile/timeline.h"

struct range {
  struct moment since, until;
  bool is_given;
  int64_t origin_ns; /* the start of the earliest profile, which a time with a plus counts from */

  /* What range_cut has found. */
  struct time_range extent; /* of the profiles */
  int64_t untimed;          /* that it has left out */
  bool has_cut, has_kept;
};

/* With `is_old`, diff's --old-since and --old-until take their place, if either is given. Returns
 * STATUS_OK or, with a message, STATUS_USAGE. */
int range_read(const struct arguments *arguments, bool is_old, struct range *range);

static inline bool range_needs_origin(const struct range *range) {
  return range->since.is_offset || range->until.is_offset;
}

struct time_range range_bounds(const struct range *range);

/* Cuts one file's profile, which it may replace. One without times stays whole if it is a window,
 * and is an error otherwise. These two return an exit status. */
int range_cut(struct range *range, const char *path, bool is_window, struct profile **profile);

/* Once all are cut and merged: says in the profile what was done, or fails if the range has missed
 * them all. */
int range_describe(const struct range *range, struct profile *sum);

/* These say what a profile lacks and how to get it, and return STATUS_FAILURE. */
int range_refuse_untimed(const char *what);
int range_refuse_spanless(void);

#endif
