/* One running profile. Only the collector, or a call that it runs, touches a session. */
#ifndef CPUPROF_COLLECT_SESSION_H
#define CPUPROF_COLLECT_SESSION_H

#include "base/error.h"
#include "collect/taken_sample.h"

enum { SESSION_DEFAULT_FREQ = 100, SESSION_MAX_FREQ = 4000, SESSION_REFUSED_FREQ = 1000001 };

/* In the order of enum cpuprof_clock. */
enum session_clock { CLOCK_OF_ENVIRONMENT, CLOCK_AUTO, CLOCK_TIMER, CLOCK_PERF, CLOCK_WALL };

struct session_options {
  int freq; /* as asked for; 0 is the default */
  bool merge_threads;
  bool is_filtered; /* it takes only the samples that pass the recorder's filter */
  enum session_clock clock;
  const char *title; /* or NULL; needed only until the session is created */
};

struct session {
  struct session *next;
  struct session_options options;
  struct profile *profile;
  struct stack_table stacks;
  struct label_table labels;
  size_t named_locations; /* how many of the profile's have been through the symbolizer */
  int64_t period_ns, started_ns;
  int64_t ended_ns;    /* 0 while it runs */
  int64_t taken_count; /* every sample that has come in, lost ones too */
  int64_t lost_count, lost_ns, truncated_count, covered_ns;
  int64_t counted_from_ns, profiler_from_ns; /* readings at its start */
  int64_t counted_to_ns;                     /* as of session_take_stock */
  bool has_used_perf, has_perf_comment;

  /* One that is slower than the engine keeps a sample whenever `credit_ns` passes `due_ns`. */
  int64_t credit_ns, due_ns;
  uint64_t random;
};

static inline bool session_is_wall(const struct session *session) {
  return session->options.clock == CLOCK_WALL;
}

/* What CLOCK_OF_ENVIRONMENT stands for. Set it at load. */
void session_set_default_clock(enum session_clock clock);

/* -EINVAL for a rate that makes no sense. */
int session_check_options(const struct session_options *options, struct error *error);

/* NULL when memory runs out. */
struct session *session_create(const struct session_options *options);
void session_free(struct session *session);

void session_add(struct session *session, const struct taken_sample *sample,
                 int64_t engine_period_ns);
void session_add_lost(struct session *session, int64_t count, int64_t weight_ns);

/* Takes out what has been saved elsewhere: the profile's first `count` values as they were then. */
void session_subtract(struct session *session, const int64_t *values, size_t count);

/* Reads the system's count. Do it as soon as the ring is empty, and before slow work such as
 * naming, while the host runs on: the gaps and comments are as of that moment. */
void session_take_stock(struct session *session);

/* Takes stock for the last time, and fixes the duration. */
void session_end(struct session *session);

/* Ends `session` where `next` begins. Samples cover time only after it is spent, so what they have
 * yet to cover, up to `pending_ns`, is counted in `next`, and so is what they cover too much. */
void session_hand_over(struct session *session, struct session *next, int64_t pending_ns);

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
