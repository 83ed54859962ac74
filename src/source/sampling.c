#include "source/sampling.h"

#include "base/clock.h"
#include "collect/intake.h"
#include "process/actions.h"
#include "process/own_thread.h"
#include "process/task_files.h"
#include "signal/forward.h"
#include "signal/record.h"
#include "source/cpu/brief_threads.h"
#include "source/cpu/clocks.h"
#include "source/cpu/cpu_clock.h"
#include "source/cpu/perf_clock.h"
#include "source/host/discovery.h"
#include "source/wall/wall.h"

#include <errno.h>

/* Less than this is left for the next brief threads to make up. */
#define LARGE_ARREARS_NS (50 * NS_PER_MS)

/* How many samples' worth a renewed session may owe. If more is pending, the excess shows as
 * unsampled once, and is then owed back, so the error does not add up. */
enum { PENDING_SAMPLES = 4 };

static struct {
  struct session *sessions;
  struct engine_observer *observers;
  int64_t period_ns, wall_period_ns;
  int64_t next_poll_ns, poll_ns, next_leader_check_ns;
  bool has_lost_sigprof;
  _Atomic uint32_t urgent_done;
} engine;

bool engine_has_sessions(void) { return engine.sessions != NULL; }

void engine_observe(struct engine_observer *observer) {
  struct engine_observer **link = &engine.observers;
  while (*link != NULL && *link != observer)
    link = &(*link)->next;
  *link = observer;
}

static void deliver(const struct taken_sample *sample) {
  for (struct session *session = engine.sessions; session != NULL; session = session->next)
    if (session_is_wall(session) == sample->is_wall)
      session_add(session, sample, sample->is_wall ? engine.wall_period_ns : engine.period_ns);
}

static void deliver_from_ring(const struct taken_sample *sample) {
  if (sample->is_answer) {
    for (const struct engine_observer *at = engine.observers; at != NULL; at = at->next)
      if (at->take_answer != NULL)
        at->take_answer(sample);
    return;
  }
  deliver(sample);
  if (sample->is_wall)
    wall_note_sample(sample);
  else
    arrears_note_sample(sample);
}

/* A hint for dlclose, so relaxed. */
bool engine_has_urgent_samples(void) {
  return atomic_load_explicit(&recorder.urgent, memory_order_relaxed) !=
         atomic_load_explicit(&engine.urgent_done, memory_order_relaxed);
}

static void drain(void) {
  const uint32_t urgent = atomic_load_explicit(&recorder.urgent, memory_order_acquire);
  intake_drain(deliver_from_ring);
  atomic_store_explicit(&engine.urgent_done, urgent, memory_order_relaxed);

  const struct lost_samples lost = intake_take_lost();
  for (struct session *session = engine.sessions; session != NULL; session = session->next) {
    if (session_is_wall(session))
      session_add_lost(session, (lost.wall_ns + session->period_ns - 1) / session->period_ns,
                       lost.wall_ns);
    else
      session_add_lost(session, lost.count, lost.cpu_ns);
  }
}

static bool wants_perf(const struct session *session) {
  return session->options.clock == CLOCK_PERF ||
         (session->options.clock == CLOCK_AUTO && session->period_ns < cpu_clock_tick_ns());
}

static void adjust_clocks(void) {
  bool wants_names = false;
  bool offers_perf = false;
  bool insists_on_perf = false;
  engine.period_ns = engine.wall_period_ns = 0;
  for (const struct session *session = engine.sessions; session != NULL; session = session->next) {
    int64_t *period_ns = session_is_wall(session) ? &engine.wall_period_ns : &engine.period_ns;
    if (!engine.has_lost_sigprof && (*period_ns == 0 || session->period_ns < *period_ns))
      *period_ns = session->period_ns;
    wants_names |= !session->options.merge_threads;
    offers_perf |= wants_perf(session);
    insists_on_perf |= session->options.clock == CLOCK_PERF;
  }
  atomic_store_explicit(&recorder.wants_names, wants_names, memory_order_relaxed);
  perf_clock_set_period(offers_perf ? engine.period_ns : 0, insists_on_perf);
  wall_set_period(engine.wall_period_ns, deliver);
  threads_lock();
  clocks_set_period(engine.period_ns);
  threads_unlock();
}

static void serve_perf(void) {
  perf_clock_serve();
  for (struct session *session = engine.sessions; session != NULL; session = session->next) {
    session->has_used_perf |= perf_clock_is_in_use();
    if (perf_clock_obstacle() != NULL && wants_perf(session) && !session->has_perf_comment)
      session->has_perf_comment =
          profile_add_comment(session->profile, "the perf clock is not used, as %s",
                              perf_clock_obstacle()) >= 0;
  }
}

static uint64_t timer_failures(int *last_error) {
  threads_lock();
  const uint64_t failures = clocks_failures(last_error);
  threads_unlock();
  return failures;
}

static bool any_thread_is_armed(void) {
  bool armed = false;
  threads_lock();
  for (size_t i = 0; i < threads_size() && !armed; i++)
    armed = clocks_is_armed(thread_at(i));
  threads_unlock();
  return armed;
}

int engine_start_session(const struct session_options *options, struct session **out,
                         struct error *error) {
  drain(); /* what waits in the ring is from before its time */
  struct session *session = intake_prepare() ? session_create(options) : NULL;
  if (session == NULL)
    return error_no_memory(error);
  if (engine.sessions == NULL)
    discovery_begin();
  engine.next_poll_ns = 0;
  arrears_forget();
  threads_lock();
  clocks_prepare();
  clocks_forgive();
  threads_unlock();
  int cause;
  const uint64_t failures = timer_failures(&cause);
  session->next = engine.sessions;
  engine.sessions = session;
  engine.has_lost_sigprof = false;
  adjust_clocks();
  if (timer_failures(&cause) != failures && !any_thread_is_armed()) {
    engine_stop_session(session);
    session_free(session);
    return error_system(error, cause, "cannot create a CPU timer (is `ulimit -i` too low?)");
  }
  *out = session;
  return 0;
}

void engine_stop_session(struct session *session) {
  for (struct session **link = &engine.sessions; *link != NULL; link = &(*link)->next) {
    if (*link == session) {
      *link = session->next;
      break;
    }
  }
  adjust_clocks();
}

/* Without our handler, our signals would go to the host's, or end the process. */
static void check_sigprof(void) {
  const bool is_lost = !actions_have_sigprof();
  for (struct session *session = engine.sessions; session != NULL; session = session->next)
    if (forward_host_uses_sigprof())
      profile_add_comment(session->profile, "the program uses SIGPROF itself, so time spent with "
                                            "it blocked is not sampled");
  if (is_lost == engine.has_lost_sigprof)
    return;
  engine.has_lost_sigprof = is_lost;
  adjust_clocks();
  for (struct session *session = engine.sessions; session != NULL; session = session->next)
    profile_add_comment(
        session->profile, "sampling %s after %lld ms: the program %s SIGPROF",
        is_lost ? "stopped" : "resumed",
        (long long)((clock_read_ns(CLOCK_MONOTONIC) - session->started_ns) / NS_PER_MS),
        is_lost ? "took over" : "gave back");
}

/* Whether the process is alive only because of us. */
static bool is_alone(int64_t now_ns, int *status) {
  if (now_ns < engine.next_leader_check_ns)
    return false;
  engine.next_leader_check_ns = now_ns + NS_PER_S / 2;
  return tasks_count() == 1 + own_threads_count() && tasks_leader_has_ended(status) &&
         tasks_count() == 1 + own_threads_count();
}

static int64_t pass(int64_t now_ns) {
  drain();
  int64_t sleep_ns = NS_PER_S / 2;
  if (engine.sessions != NULL) {
    /* A full ring or the wall clock wakes us much more often than these need. But to do them a
     * little early saves a wake-up of their own. */
    if (now_ns >= engine.next_poll_ns - engine.poll_ns / 2) {
      check_sigprof();
      engine.poll_ns = discovery_poll(now_ns);
      engine.next_poll_ns = now_ns + engine.poll_ns;
    }
    sleep_ns = engine.next_poll_ns - now_ns;
    serve_perf();
    arrears_settle(LARGE_ARREARS_NS, deliver);
    const int64_t round_ns = wall_pass(now_ns);
    sleep_ns = round_ns < sleep_ns ? round_ns : sleep_ns;
  }
  for (const struct engine_observer *at = engine.observers; at != NULL; at = at->next) {
    const int64_t wanted_ns = at->pass != NULL ? at->pass(now_ns) : sleep_ns;
    sleep_ns = wanted_ns < sleep_ns ? wanted_ns : sleep_ns;
  }

  int status;
  if (!is_alone(now_ns, &status))
    return sleep_ns > 0 ? sleep_ns : 0;
  if (!own_threads_are_uncounted())
    return -1; /* glibc calls exit when we return */
  for (const struct engine_observer *at = engine.observers; at != NULL; at = at->next)
    if (at->host_ended != NULL)
      at->host_ended();
  /* The kernel would have ended the process here, had it not been for our threads. */
  return machine_syscall(SYS_exit_group, status, 0, 0, 0);
}

static void before_call(void) {
  drain();
  wall_settle();
  arrears_settle(0, deliver);
  if (engine.sessions != NULL)
    check_sigprof();
}

struct session *engine_renew_session(struct session *session, bool may_carry) {
  before_call();
  struct session *next = session_create(&session->options);
  if (next == NULL)
    return NULL;
  const int64_t pending_ns = PENDING_SAMPLES * (session->period_ns + cpu_clock_tick_ns());
  session_hand_over(session, next, may_carry ? pending_ns : 0);
  struct session **link = &engine.sessions;
  while (*link != session)
    link = &(*link)->next;
  next->next = session->next;
  *link = next;
  return next;
}

static void before_end(void) {
  for (const struct engine_observer *at = engine.observers; at != NULL; at = at->next)
    if (at->release_descriptors != NULL)
      at->release_descriptors();
}

const struct collector_work engine_work = {pass, before_call, before_end};

void engine_reset_after_fork(void) {
  engine.sessions = NULL;
  engine.period_ns = engine.wall_period_ns = 0;
  perf_clock_forget_after_fork();
  wall_forget_after_fork();
  atomic_store_explicit(&engine.urgent_done,
                        atomic_load_explicit(&recorder.urgent, memory_order_relaxed),
                        memory_order_relaxed);
  intake_reset_after_fork();
}

void engine_notify_after_fork(void) {
  for (const struct engine_observer *at = engine.observers; at != NULL; at = at->next)
    if (at->after_fork != NULL)
      at->after_fork();
}
