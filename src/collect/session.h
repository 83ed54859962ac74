/* A session is the table of stacks of one CPU or wall feed. Only the collector touches one. */
#ifndef CPUPROF_COLLECT_SESSION_H
#define CPUPROF_COLLECT_SESSION_H

#include "base/error.h"
#include "collect/slow_filter.h"
#include "collect/taken_sample.h"
#include "collect/times.h"
#include "cpuprof.h"
#include "profile/quality.h"

struct session_options {
  int freq; /* as asked for; 0 is the default */
  bool merge_threads;
  enum cpuprof_clock clock;
  const char *title; /* or NULL; needed only until the session is created */
  /* Or NULL. It is asked in the handler, and the session takes only the samples that it passes. */
  int (*filter)(void *argument);
  void *filter_argument;
  bool keeps_time;
  /* Or 0. Each implies `keeps_time`. The first is for the feed, which keeps only so much. */
  int64_t last_ns, slower_than_ns;
};

struct session {
  struct session *next;
  struct session_options options;
  /* Its samples share callers: see profile_add_shared_sample. It is NULL in the session that stands
   * for the channel's reader. */
  struct profile *profile;
  struct stack_table stacks;
  struct label_table labels;
  struct times times;
  struct slow_filter slow;
  size_t named_locations; /* how many of the profile's have been through the symbolizer */
  int64_t period_ns, started_ns;
  int64_t ended_ns;      /* 0 while it runs */
  int64_t taken_count;   /* every sample that has come in, lost ones too */
  int64_t no_room_until; /* after a failure to make room, the `taken_count` for the next try */
  int64_t lost_count, lost_ns, truncated_count, covered_ns;
  int64_t counted_from_ns, counted_to_ns;   /* the system's count, as the source last read it */
  int64_t profiler_from_ns, profiler_to_ns; /* the same for the CPU time of our threads */
  int64_t own_ns; /* of the samples that found a thread of the host working for us */
  bool has_used_perf, has_perf_comment;
  size_t reason_count; /* of the comments that say why time was not sampled */

  /* `taken_count` and the profile's values, as of the last session_note_saved. */
  int64_t saved_count;
  ARRAY(int64_t) saved_values;

  /* A session slower than the clocks keeps a sample whenever `credit_ns` passes `due_ns`. */
  int64_t credit_ns, due_ns;
  uint64_t random;
};

static inline bool session_is_wall(const struct session *session) {
  return session->options.clock == CPUPROF_CLOCK_WALL;
}

/* -EINVAL for a rate, a clock or a length of time that makes no sense. */
int session_check_options(const struct session_options *options, struct error *error);

int64_t session_period_ns(int freq);

/* NULL when memory runs out. */
struct session *session_create(const struct session_options *options, struct module_finder modules);
void session_free(struct session *session);

void session_add(struct session *session, const struct taken_sample *sample,
                 int64_t clock_period_ns);
/* A span that has ended, or that never will. */
void session_add_span(struct session *session, const struct span_record *span);
/* Puts a span that is still open into `profile`, which is a copy of the session's. */
void session_show_span(const struct session *session, struct profile *profile,
                       const struct span_record *span);
/* Adds the samples that have turned out to be in slow spans: see slow_filter_judge. */
void session_judge(struct session *session, int64_t noted_ns);
void session_add_lost(struct session *session, int64_t count, int64_t weight_ns);

/* Whether it is time to name the profile's locations, and then to make room by profile/thin.h. If
 * the table fills up first, session_add makes room by the names that there are. */
bool session_is_crowded(const struct session *session);
void session_make_room(struct session *session);

void session_note_saved(struct session *session);
/* Subtracts the values as of session_note_saved, so that the rest can go into another file. The
 * rest loses its times. */
void session_drop_saved(struct session *session);

/* The time of its stacks and its gaps together. */
int64_t session_total_ns(const struct session *session);

/* Whether more time is unsampled than the chance of sampling can explain. */
bool session_lacks_much(const struct session *session);
bool session_is_much(int64_t lacking_ns, int64_t counted_ns, int64_t period_ns);

/* Ends `session` where `next` begins. Samples lag the time that they cover, so uncovered time, up
 * to `pending_ns`, moves to the count of `next`. Time covered in excess is taken off that count. */
void session_hand_over(struct session *session, struct session *next, int64_t pending_ns);

struct quality session_quality(const struct session *session);

/* Time that no stack holds, as a sample of one named frame. */
struct session_gap {
  const char *frame;
  int64_t values[2];
};

enum { SESSION_MAX_GAPS = 2 };

/* Brings the profile's duration up to date, and lists the gaps so far. */
size_t session_gaps(struct session *session, struct session_gap gaps[SESSION_MAX_GAPS]);

/* Completes `profile`, which is the session's own or a copy of it, with the gaps and comments. */
int session_complete(struct session *session, struct profile *profile);

#endif
