#include "recording/finish.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "collect/names.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "process/self.h"
#include "process/warning.h"
#include "recording/ending.h"
#include "source/sampling.h"

#include <errno.h>
#include <sys/param.h>

struct queued_draft {
  struct queued_draft *next;
  struct draft draft;
  enum kind kind;
  struct sink *sinks;
  bool has_warned;
  int reader_tid; /* of the thread that has taken it, or 0 if that may not start a program */
};

/* The collector pushes (release), and a finishing thread takes the whole list (acquire). */
static _Atomic(struct queued_draft *) queue;
static _Atomic uint32_t unfinished; /* queued or taken; sequentially consistent */

int draft_make(struct feed *feed, enum reading reading, enum detail detail, struct draft *out,
               struct error *error) {
  *out = (struct draft){NULL, NULL, 0};
  const int result =
      feed_read(feed, detail == DETAIL_ADDRESSES ? READ_ADDRESSES : reading, &out->profile, error);
  if (out->profile != NULL && detail == DETAIL_LINES)
    out->job = names_plan_lines(out->profile);
  return result;
}

/* A failure leaves the names as they are. */
static void add_lines(struct draft *draft) {
  lines_job_apply(draft->job, draft->profile);
  lines_job_free(draft->job);
}

struct profile *draft_finish_without_lines(struct draft *draft) {
  struct profile *profile = draft->profile;
  if (draft->job != NULL) {
    add_lines(draft); /* those that have been read, if any */
    profiler_release();
  }
  *draft = (struct draft){NULL, NULL, 0};
  return profile;
}

struct profile *draft_finish(struct draft *draft) {
  if (draft->job != NULL && child_is_allowed(0))
    lines_job_read(draft->job, draft->deadline_ns ?: INT64_MAX);
  return draft_finish_without_lines(draft);
}

/* ---- To sinks ---- */

bool finish_is_wanted(struct recording *recording, enum occasion occasion) {
  bool has_news = recording->has_windows;
  for (size_t i = 0; i < recording->feed_count; i++)
    has_news |= feed_has_news(&recording->feeds[i]);
  bool is_wanted = false;
  for (struct sink *sink = recording->sinks; sink != NULL; sink = sink->next)
    is_wanted |= sink->type->wants != NULL
                     ? sink->type->wants(sink, recording->feeds[0].kind, occasion, has_news)
                     : has_news;
  return is_wanted;
}

static int deliver(struct sink *sinks, const struct delivery *delivery, struct error *error) {
  int first_failure = 0;
  for (struct sink *sink = sinks; sink != NULL; sink = sink->next) {
    const int result = sink->type->take(sink, delivery, error);
    first_failure = first_failure ?: result;
  }
  return first_failure;
}

/* The sinks get the profile first without its lines, so that a slow reading of DWARF puts no sample
 * at risk. If that write fails, the last one may still succeed, as it is compressed. */
static int enqueue(struct recording *recording, struct draft *draft, enum kind kind,
                   struct error *error) {
  struct delivery delivery = {kind, OCCASION_BEFORE_LINES, draft->profile, NULL, 0};
  struct queued_draft *queued = memory_alloc(sizeof *queued);
  if (queued == NULL)
    delivery.occasion = OCCASION_LAST;
  const int result = deliver(recording->sinks, &delivery, error);
  if (queued == NULL || result == SINK_WANTS_REST) {
    memory_free(queued);
    return result;
  }
  *queued = (struct queued_draft){.next = atomic_load_explicit(&queue, memory_order_relaxed),
                                  .draft = *draft,
                                  .kind = kind,
                                  .sinks = recording->sinks,
                                  .has_warned = recording->has_warned};
  *draft = (struct draft){NULL, NULL, 0};
  recording->sinks = NULL;
  atomic_fetch_add(&unfinished, 1);
  while (!atomic_compare_exchange_weak_explicit(&queue, &queued->next, queued, memory_order_release,
                                                memory_order_relaxed))
    continue;
  return 0;
}

/* A sink that appends only what is new is spared the copy of the whole profile. */
static int lend_session(struct recording *recording, const struct feed *feed, struct error *error) {
  struct session_gap gaps[SESSION_MAX_GAPS];
  const int result = sampling_name_so_far(feed->session, error);
  const struct delivery delivery = {feed->kind, OCCASION_SCHEDULE, feed->session->profile, gaps,
                                    session_gaps(feed->session, gaps)};
  return result < 0 ? result : deliver(recording->sinks, &delivery, error);
}

/* The host waits for these lines as it exits. A counting profile has no duration. */
static void trim_lines(struct draft *draft) {
  lines_job_trim(draft->job, draft->profile,
                 MAX(draft->profile->duration_ns, clock_read_ns(CLOCK_PROCESS_CPUTIME_ID)));
  if (lines_job_is_empty(draft->job)) {
    lines_job_free(draft->job);
    draft->job = NULL;
  }
}

static int finish_so_far(struct recording *recording, enum occasion occasion, bool wants_lines,
                         struct error *error) {
  struct feed *feed = &recording->feeds[0];
  if (occasion == OCCASION_SCHEDULE && recording->sinks->appends)
    return lend_session(recording, feed, error);
  enum detail detail = recording->sinks->detail;
  if (detail == DETAIL_LINES && !wants_lines)
    detail = DETAIL_NAMES;
  struct draft draft;
  /* A sink that appends writes pprof. To leave its stacks shared saves most of the copy. */
  const bool takes_shared = recording->sinks->appends && recording->sinks->next == NULL;
  int result = draft_make(feed, takes_shared ? READ_SHARED : READ_SO_FAR, detail, &draft, error);
  if (result == 0 && draft.job != NULL)
    trim_lines(&draft);
  if (result == 0 && draft.job != NULL)
    result = enqueue(recording, &draft, feed->kind, error);
  else if (result == 0)
    result = deliver(recording->sinks,
                     &(struct delivery){feed->kind, occasion, draft.profile, NULL, 0}, error);
  lines_job_free(draft.job);
  profile_free(draft.profile);
  return result;
}

/* All kinds of one window have the start and the length of its timed profile. */
static int finish_window(struct recording *recording, enum occasion occasion, struct error *error) {
  const enum reading reading = occasion == OCCASION_SCHEDULE ? READ_WINDOW : READ_LAST_WINDOW;
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  int first_failure = 0;
  for (size_t i = 0; i < recording->feed_count && (i == 0 || start_ns != 0); i++) {
    struct draft draft;
    int result = draft_make(&recording->feeds[i], reading, DETAIL_NAMES, &draft, error);
    if (draft.profile != NULL) {
      draft.profile->time_ns = start_ns = start_ns ?: draft.profile->time_ns;
      draft.profile->duration_ns = duration_ns = duration_ns ?: draft.profile->duration_ns;
      const struct delivery delivery = {recording->feeds[i].kind, occasion, draft.profile, NULL, 0};
      result = deliver(recording->sinks, &delivery, error);
      profile_free(draft.profile);
    }
    first_failure = first_failure ?: result;
  }
  recording->has_windows = true;
  return first_failure;
}

int finish_to_sinks(struct recording *recording, enum occasion occasion, bool wants_lines,
                    struct error *error) {
  if (recording->schedule == SCHEDULE_WINDOWS)
    return finish_window(recording, occasion, error);
  struct session *session = recording->feeds[0].session;
  int result = finish_so_far(recording, occasion, wants_lines, error);
  if (result == SINK_WANTS_REST) {
    if (session->options.last_ns == 0)
      session_drop_saved(session);
    result = finish_so_far(recording, occasion, wants_lines, error);
  }
  if (result == 0 && session != NULL && occasion != OCCASION_LAST)
    session_note_saved(session);
  return result;
}

/* The collector looks, because a filter on the reader's own thread might kill it for looking. */
static void check_reader(void *argument) {
  struct queued_draft *queued = argument;
  if (!child_is_allowed(queued->reader_tid))
    queued->reader_tid = 0;
}

static void deliver_queued(void *argument) {
  struct queued_draft *queued = argument;
  struct error error;
  add_lines(&queued->draft);
  const struct delivery delivery = {queued->kind, OCCASION_LAST, queued->draft.profile, NULL, 0};
  if (deliver(queued->sinks, &delivery, &error) < 0 && !queued->has_warned)
    warn_user(&error);
  sink_free(queued->sinks);
  profile_free(queued->draft.profile);
  memory_free(queued);
  atomic_fetch_sub(&unfinished, 1);
  futex_wake_all(&unfinished);
}

bool drafts_are_unfinished(void) { return atomic_load(&unfinished) != 0; }

/* Signals are blocked, or a handler that ends the process would wait for its own thread's draft. */
void drafts_finish_queued(bool wants_lines) {
  if (!drafts_are_unfinished())
    return;
  const int64_t until_ns = clock_read_ns(CLOCK_MONOTONIC) + ENDING_PATIENCE_NS;
  const uint64_t mask = signals_block_all();
  struct queued_draft *next = atomic_exchange_explicit(&queue, NULL, memory_order_acquire);
  for (struct queued_draft *queued; (queued = next) != NULL;) {
    next = queued->next;
    queued->reader_tid = machine_tid();
    if (wants_lines &&
        collector_call_within(check_reader, queued, until_ns - clock_read_ns(CLOCK_MONOTONIC)) &&
        queued->reader_tid != 0)
      lines_job_read(queued->draft.job, until_ns);
    collector_call_within(deliver_queued, queued, until_ns - clock_read_ns(CLOCK_MONOTONIC));
  }
  signals_restore(mask);
  /* A thread of ours does not wait: it may be the collector, which the others need. */
  for (uint32_t count; !self.is_ours && (count = atomic_load(&unfinished)) != 0;) {
    const int64_t left_ns = until_ns - clock_read_ns(CLOCK_MONOTONIC);
    if (left_ns <= 0)
      return;
    futex_wait(&unfinished, count, left_ns);
  }
}

void drafts_reset(void) {
  atomic_store_explicit(&queue, NULL, memory_order_relaxed);
  atomic_store(&unfinished, 0);
}
