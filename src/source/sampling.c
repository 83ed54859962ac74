#include "source/sampling.h"

#include "base/clock.h"
#include "collect/intake.h"
#include "collect/names.h"
#include "process/actions.h"
#include "process/settings.h"
#include "signal/forward.h"
#include "signal/record.h"
#include "source/cpu/brief_threads.h"
#include "source/cpu/clocks.h"
#include "source/cpu/cpu_clock.h"
#include "source/cpu/perf_clock.h"
#include "source/cpu/sample_filter.h"
#include "source/host/discovery.h"
#include "source/host/unsampled.h"
#include "source/threads/dump.h"
#include "source/wall/wall.h"

#include "collect/lockstep.h"
#include "process/own_thread.h"
#include "process/profiler.h"
#include "profile/timeline.h"
#include "signal/go_table.h"
#include "signal/stamp.h"
#include "source/comment.h"
#include "source/spans/spans.h"
#include "source/tree/descendants.h"
#include "source/tree/join.h"

#include <errno.h>
#include <sys/param.h>

/* A pool with less than this is left for the next brief threads to draw on. */
#define LARGE_POOL_NS (50 * NS_PER_MS)
#define LEAST_SLICE_NS (100 * NS_PER_MS)
/* Samples cover time only after it is spent, so a window hands on up to this many samples' worth of
 * uncovered time to the next. Any more shows as unsampled. */
enum { PENDING_SAMPLES = 4 };

static struct {
  struct session *sessions;
  int64_t period_ns, wall_period_ns;
  int64_t next_poll_ns, poll_ns;
  bool has_lost_sigprof;
  struct lockstep lockstep;
  struct session joined; /* in the list while this process is a member; it has no profile */
} sampling;

/* The handler has sent the channel its CPU samples. Those without a count are made up here. */
static void deliver(const struct taken_sample *sample) {
  const int64_t period_ns = sample->is_wall ? sampling.wall_period_ns : sampling.period_ns;
  for (struct session *session = sampling.sessions; session != NULL; session = session->next) {
    if (session_is_wall(session) != sample->is_wall)
      continue;
    if (session != &sampling.joined)
      session_add(session, sample, period_ns);
    else if (sample->is_wall || sample->count == 0)
      join_send_sample(sample, period_ns);
  }
}

static void deliver_from_ring(const struct taken_sample *sample) {
  if (sample->is_answer) {
    dumps_take_answer(sample);
    return;
  }
  deliver(sample);
  lockstep_note(&sampling.lockstep, sample);
  if (sample->is_wall)
    wall_note_sample(sample);
  else
    brief_threads_note_sample(sample);
}

static void deliver_span(const struct span_record *span) {
  for (struct session *session = sampling.sessions; session != NULL; session = session->next)
    if (session != &sampling.joined)
      session_add_span(session, span);
}

void sampling_drain(void) {
  intake_drain((struct intake_takers){deliver_from_ring, deliver_span});
  const struct lost_samples lost = intake_take_lost();
  for (struct session *session = sampling.sessions; session != NULL; session = session->next) {
    if (session_is_wall(session))
      session_add_lost(session, (lost.wall_ns + session->period_ns - 1) / session->period_ns,
                       lost.wall_ns);
    else
      session_add_lost(session, lost.count, lost.cpu_ns);
  }
}

static void deliver_counted_span(const struct span_record *span, void *unused) {
  deliver_span(span);
  spans_tell_reader(span, unused);
}

static void note_open_span(const struct span_record *span, void *session) {
  slow_filter_note(&((struct session *)session)->slow, span, false);
}

/* Empties the ring, and the spans that threads have only counted if `takes_counts`. The order is
 * that of collect/slow_filter.h. */
static void take_in(bool takes_counts) {
  int64_t noted_ns = 0;
  for (struct session *session = sampling.sessions; session != NULL; session = session->next) {
    if (session->slow.least_ns != 0) {
      noted_ns = noted_ns ?: stamp_now_ns();
      spans_show_open(note_open_span, session);
    }
  }
  sampling_drain();
  if (takes_counts)
    spans_take_counts(deliver_counted_span, NULL);
  for (struct session *session = sampling.sessions; session != NULL; session = session->next)
    if (session->slow.least_ns != 0)
      session_judge(session, noted_ns);
  for (const char *why; spans_are_used() && (why = spans_take_trouble()) != NULL;)
    for (struct session *session = sampling.sessions; session != NULL; session = session->next)
      if (session->options.keeps_time)
        comment_on(session, QUALITY_LESS_DETAIL "some spans are left out: %s", why);
}

static bool wants_perf(const struct session *session) {
  return session->options.clock == CPUPROF_CLOCK_PERF ||
         (session->options.clock == CPUPROF_CLOCK_AUTO && session->period_ns < cpu_clock_tick_ns());
}

static void adjust_clocks(void) {
  bool wants_names = false;
  bool offers_perf = false;
  bool insists_on_perf = false;
  bool wants_cpu = false;
  bool wants_times = false;
  bool wants_spans = false;
  sampling.period_ns = sampling.wall_period_ns = 0;
  for (const struct session *session = sampling.sessions; session != NULL;
       session = session->next) {
    int64_t *period_ns = session_is_wall(session) ? &sampling.wall_period_ns : &sampling.period_ns;
    if (!sampling.has_lost_sigprof && (*period_ns == 0 || session->period_ns < *period_ns))
      *period_ns = session->period_ns;
    wants_names |= !session->options.merge_threads;
    wants_cpu |= session != &sampling.joined && !session_is_wall(session);
    wants_times |= session->options.keeps_time;
    wants_spans |= session != &sampling.joined && session->options.keeps_time;
    offers_perf |= wants_perf(session);
    insists_on_perf |= session->options.clock == CPUPROF_CLOCK_PERF;
  }
  atomic_store_explicit(&recorder.wants_names, wants_names, memory_order_relaxed);
  atomic_store_explicit(&recorder.wants_times, wants_times, memory_order_relaxed);
  atomic_store_explicit(&recorder.wants_spans, wants_spans, memory_order_relaxed);
  atomic_store_explicit(&recorder.skips_cpu, !wants_cpu, memory_order_relaxed);
  perf_clock_set_period(offers_perf ? sampling.period_ns : 0, insists_on_perf);
  wall_set_period(sampling.wall_period_ns, deliver);
  threads_lock();
  clocks_set_period(sampling.period_ns);
  threads_unlock();
}

static void note_perf(void) {
  for (struct session *session = sampling.sessions; session != NULL; session = session->next) {
    session->has_used_perf |= perf_clock_is_in_use();
    if (perf_clock_obstacle() != NULL && wants_perf(session) && !session->has_perf_comment)
      session->has_perf_comment = comment_on(session, "%s", perf_clock_obstacle());
  }
}

static int64_t watch_ticks(int64_t now_ns) {
  const int64_t pause_ns = lockstep_pass(&sampling.lockstep, now_ns);
  for (struct session *session = sampling.sessions; session != NULL; session = session->next)
    if (sampling.lockstep.is_locked && !session_is_wall(session))
      comment_on(session, LOCKSTEP_COMMENT);
  return pause_ns;
}

/* Without our handler, our signals would go to the host's, or end the process. */
static void check_sigprof(void) {
  const bool is_lost = !actions_have_sigprof();
  for (struct session *session = sampling.sessions; session != NULL; session = session->next)
    if (forward_host_uses_sigprof() && go_table.text == 0) /* Go's runtime seldom blocks it */
      comment_on(session, "the program uses SIGPROF itself, so time spent with "
                          "it blocked is not sampled");
  if (is_lost == sampling.has_lost_sigprof)
    return;
  sampling.has_lost_sigprof = is_lost;
  adjust_clocks();
  for (struct session *session = sampling.sessions; session != NULL; session = session->next) {
    session->reason_count++;
    comment_on(session, "sampling %s after %lld ms: the program %s SIGPROF",
               is_lost ? "stopped" : "resumed",
               (long long)((clock_read_ns(CLOCK_MONOTONIC) - session->started_ns) / NS_PER_MS),
               is_lost ? "took over" : "gave back");
  }
}

/* What is left of an unloaded module's names does not stay in memory for ever. A crowded session
 * needs names too, to tell which stacks end in the same function. */
static void tidy_sessions(void) {
  const bool has_closed_files = names_have_closed_files();
  for (struct session *session = sampling.sessions; session != NULL; session = session->next) {
    if (session->profile != NULL && (has_closed_files || session_is_crowded(session)))
      names_give(session->profile, &session->named_locations, NULL);
    if (session_is_crowded(session))
      session_make_room(session);
  }
}

int64_t sampling_pass(int64_t now_ns) {
  take_in(false);
  if (sampling.sessions == NULL)
    return INT64_MAX;
  /* A full ring or the wall clock wakes us much more often than the polls need. But to poll a
   * little early saves a wake-up of its own. */
  if (now_ns >= sampling.next_poll_ns - sampling.poll_ns / 2) {
    check_sigprof();
    sampling.poll_ns = discovery_poll(now_ns, sampling.wall_period_ns != 0);
    sampling.next_poll_ns = now_ns + lockstep_jitter(sampling.poll_ns, now_ns);
    unsampled_tell(sampling.sessions);
  }
  tidy_sessions();
  perf_clock_serve();
  note_perf();
  brief_threads_settle(LARGE_POOL_NS, deliver);
  const int64_t round_ns = wall_pass(now_ns);
  const int64_t pause_ns = watch_ticks(now_ns);
  return MIN(MIN(round_ns, pause_ns), sampling.next_poll_ns - now_ns);
}

static void note_limits(void) {
  for (struct session *session = sampling.sessions; session != NULL; session = session->next) {
    if (profiler_goes_without_threads())
      comment_on(session, "the profiler ran without its thread, as tasks were near their limit");
    if (module_count() == MODULE_MAX_COUNT)
      comment_on(session, "libraries past the first %d have no names", MODULE_MAX_COUNT);
  }
}

void sampling_catch_up(void) {
  sampling_drain();
  wall_settle();
  brief_threads_settle(0, deliver);
  take_in(true);
  unsampled_tell(sampling.sessions);
  note_perf();
  note_limits();
  if (sampling.sessions != NULL)
    check_sigprof();
}

void sampling_reset(void) {
  sampling.sessions = NULL;
  sampling.period_ns = sampling.wall_period_ns = 0;
  sampling.lockstep = (struct lockstep){.is_locked = false};
  atomic_store_explicit(&recorder.wants_times, false, memory_order_relaxed);
  atomic_store_explicit(&recorder.wants_spans, false, memory_order_relaxed);
  perf_clock_reset();
  wall_reset();
  intake_reset();
  sample_filter_reset();
  unsampled_tell(NULL);
}

/* ---- The interface of a source ---- */

struct feed sampling_feed(struct session_options options) {
  if (options.clock == CPUPROF_CLOCK_DEFAULT)
    options.clock = settings.clock;
  options.keeps_time |= settings.keeps_time || options.last_ns != 0 || options.slower_than_ns != 0;
  return (struct feed){.kind = options.clock == CPUPROF_CLOCK_WALL ? KIND_WALL : KIND_CPU,
                       .sampling = options};
}

/* The system's count of the time that a session with these options is to cover, up to now. */
static int64_t counted_ns(const struct session_options *options) {
  if (options->clock == CPUPROF_CLOCK_WALL)
    return wall_counted_ns();
  /* Reading a running thread's own clock brings the process's up to date with it. */
  const int64_t own_ns = own_threads_cpu_ns();
  return clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
}

static void count(struct session *session) {
  session->counted_to_ns = counted_ns(&session->options);
  session->profiler_to_ns = own_threads_cpu_ns();
}

static struct session *create_session(const struct session_options *options) {
  struct session *session = session_create(options, names_own_modules());
  if (session != NULL) {
    count(session);
    session->counted_from_ns = session->counted_to_ns;
    session->profiler_from_ns = session->profiler_to_ns;
  }
  return session;
}

static struct session **link_of(const struct session *session) {
  struct session **link = &sampling.sessions;
  while (*link != NULL && *link != session)
    link = &(*link)->next;
  return link;
}

static void close_feed(struct feed *feed) {
  struct session **link = link_of(feed->session);
  if (*link != NULL) { /* a forked child finds its parent's session in no list */
    *link = feed->session->next;
    adjust_clocks();
    if (feed->sampling.filter != NULL)
      sample_filter_clear();
  }
  descendants_close(feed);
  recent_free(&feed->recent);
  session_free(feed->session);
  feed->session = NULL;
}

/* The errno value for which no thread at all has got a timer since `failures` was read, or 0. */
static int cause_of_no_timers(uint64_t failures) {
  int cause;
  threads_lock();
  bool has_failed = clocks_failures(&cause) != failures;
  for (size_t i = 0; i < threads_size() && has_failed; i++)
    has_failed = !clocks_is_armed(thread_at(i));
  threads_unlock();
  return has_failed ? cause : 0;
}

void sampling_join(const struct session_options *options) {
  sampling.joined = (struct session){.next = sampling.sessions,
                                     .options = *options,
                                     .period_ns = session_period_ns(options->freq),
                                     .started_ns = clock_read_ns(CLOCK_MONOTONIC),
                                     .counted_from_ns = wall_counted_ns()};
  if (session_is_wall(&sampling.joined) && !intake_prepare())
    return;
  if (sampling.sessions == NULL && profiler_wants_collector())
    discovery_begin();
  threads_lock();
  clocks_prepare();
  const uint64_t failures = clocks_failures(&(int){0});
  threads_unlock();
  sampling.sessions = &sampling.joined;
  adjust_clocks();
  if (cause_of_no_timers(failures) != 0)
    comment_on(&sampling.joined,
               QUALITY_NOT_SAMPLED "a process: no timer was left for it (is `ulimit -i` too low?)");
}

void sampling_leave(void) {
  struct session **link = link_of(&sampling.joined);
  if (*link != NULL) {
    *link = sampling.joined.next;
    adjust_clocks();
  }
}

int64_t sampling_joined_wall_ns(void) {
  return wall_counted_ns() - sampling.joined.counted_from_ns;
}

static int open_feed(struct feed *feed, struct error *error) {
  sampling_catch_up(); /* what waits in the ring is from before this session */
  feed->session = intake_prepare() ? create_session(&feed->sampling) : NULL;
  if (feed->session == NULL)
    return error_no_memory(error);
  if (sampling.sessions == NULL ||
      (sampling.sessions == &sampling.joined && sampling.joined.next == NULL))
    discovery_begin();
  sampling.next_poll_ns = 0;
  sampling.lockstep = (struct lockstep){.is_locked = false};
  brief_threads_forget();
  int cause;
  threads_lock();
  clocks_prepare();
  clocks_forgive();
  const uint64_t failures = clocks_failures(&cause);
  threads_unlock();

  if (feed->sampling.filter != NULL)
    sample_filter_set(feed->sampling.filter, feed->sampling.filter_argument);
  feed->session->next = sampling.sessions;
  sampling.sessions = feed->session;
  sampling.has_lost_sigprof = false;
  adjust_clocks();
  cause = cause_of_no_timers(failures);
  if (cause == 0) {
    descendants_open(feed);
    return 0;
  }
  close_feed(feed);
  return error_system(error, cause, "cannot create a CPU timer (is `ulimit -i` too low?)");
}

/* The count is read first, while the ring is empty: the host runs on during slow work. */
int sampling_name_so_far(struct session *session, struct error *error) {
  count(session);
  return names_give(session->profile, &session->named_locations, error);
}

/* A thread may have become unreachable since the last poll, so all are looked at once more. */
void sampling_look_for_reasons(void) {
  discovery_refresh();
  unsampled_tell(sampling.sessions);
}

static void look_for_reasons(struct session *session) {
  count(session);
  if (session->reason_count == 0 && session_lacks_much(session))
    sampling_look_for_reasons();
}

/* Puts a fresh session in the place of the feed's, which it returns. The clocks run on, so each
 * sample falls in one of the two. NULL, with nothing changed, without memory. */
static struct session *renew(struct feed *feed, bool may_carry) {
  struct session *ended = feed->session;
  struct session *next = create_session(&feed->sampling);
  if (next == NULL)
    return NULL;
  const int64_t pending_ns = PENDING_SAMPLES * (ended->period_ns + cpu_clock_tick_ns());
  session_hand_over(ended, next, may_carry ? pending_ns : 0);
  next->next = ended->next;
  *link_of(ended) = feed->session = next;
  return ended;
}

struct showing {
  const struct session *session;
  struct profile *profile;
};

static void show_open_span(const struct span_record *span, void *context) {
  const struct showing *showing = context;
  session_show_span(showing->session, showing->profile, span);
}

static int read_session(struct feed *feed, enum reading reading, struct profile **out,
                        struct error *error) {
  const bool is_window = reading >= READ_WINDOW;
  if (is_window) /* the schedule's turn comes some time after the ring was emptied */
    sampling_catch_up();
  look_for_reasons(feed->session);
  struct session *session = is_window ? renew(feed, reading == READ_WINDOW) : feed->session;
  if (session == NULL)
    return error_no_memory(error);
  int result = reading == READ_ADDRESSES
                   ? 0
                   : names_give(session->profile, &session->named_locations, error);
  struct profile *profile =
      (reading == READ_SHARED ? profile_copy_shared : profile_copy)(session->profile);
  if (result == 0 && (profile == NULL || session_complete(session, profile) < 0 ||
                      unsampled_explain_rest(session, profile) < 0))
    result = error_no_memory(error);
  if (result == 0 && session->options.keeps_time && spans_are_used()) {
    spans_show_open(show_open_span, &(struct showing){session, profile});
    timeline_drop_repeated_spans(profile);
  }
  if (result == 0 && feed->descendants != NULL)
    result = descendants_add(feed, &profile, error);
  if (is_window)
    session_free(session);
  if (result == 0)
    *out = profile;
  else
    profile_free(profile);
  return result;
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  int result = read_session(feed, reading, out, error);
  if (result == 0 && feed->sampling.last_ns != 0 &&
      (result = recent_read(&feed->recent, feed->sampling.last_ns, out, error)) < 0) {
    profile_free(*out);
    *out = NULL;
  }
  return result;
}

int64_t sampling_slice(struct feed *feed, int64_t now_ns) {
  if (feed->sampling.last_ns == 0)
    return INT64_MAX;
  const int64_t slice_ns = MAX(feed->sampling.last_ns / RECENT_SLICES, LEAST_SLICE_NS);
  const int64_t age_ns = now_ns - feed->session->started_ns;
  if (age_ns < slice_ns)
    return slice_ns - age_ns;
  const int64_t unsaved_count = feed->session->taken_count - feed->session->saved_count;
  struct profile *slice = NULL;
  if (read_session(feed, READ_WINDOW, &slice, NULL) == 0)
    recent_add(&feed->recent, slice);
  else
    comment_on(feed->session, "some of the time before this is left out: memory ran out");
  feed->session->saved_count = feed->session->taken_count - unsaved_count;
  return slice_ns;
}

const struct source cpu_source = {
    .attach = perf_clock_attach, .open = open_feed, .read = read_feed, .close = close_feed};
const struct source wall_source = {.open = open_feed, .read = read_feed, .close = close_feed};
