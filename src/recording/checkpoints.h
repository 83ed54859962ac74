/* Keeps a running session's file up to date, so that it outlives a crash or SIGKILL. Only for the
 * collector. */
#ifndef CPUPROF_RECORDING_CHECKPOINTS_H
#define CPUPROF_RECORDING_CHECKPOINTS_H

#include "collect/session.h"
#include "format/journal.h"
#include "sink/file/destination.h"

/* Zero but for `destination`, `format` and `session`, none of which it owns. */
struct checkpoints {
  struct destination *destination;
  enum format format;
  /* Or NULL. Takes the place of `format`, for one that holds no names. It may spoil the profile. */
  int (*encode_addresses)(struct profile *profile, struct buffer *out, struct error *error);
  struct session *session;
  struct journal *journal;
  int64_t saved_count;   /* the session's taken_count that the file shows */
  int64_t clean_at_ns;   /* when the file last lacked nothing */
  int64_t not_before_ns; /* keeps their cost down, whatever else holds */
  ARRAY(int64_t) saved_values;
};

/* Writes a checkpoint if one is due, and returns how long until the next may be. */
int64_t checkpoints_pass(struct checkpoints *checkpoints, int64_t now_ns);

/* Whether the session has samples that the file lacks. */
bool checkpoints_are_behind(const struct checkpoints *checkpoints);

/* Writes the profile so far in its final form. */
int checkpoints_write_whole(struct checkpoints *checkpoints, struct error *error);

/* The same with lines: see profile_file_write_with_lines. */
int checkpoints_write_with_lines(struct checkpoints *checkpoints, struct error *error);

void checkpoints_free(struct checkpoints *checkpoints);

#endif
