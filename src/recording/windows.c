#include "recording/windows.h"

#include "api/probes.h"
#include "collect/names.h"
#include "process/warning.h"
#include "profile/increase.h"
#include "signal/record.h"
#include "source/sampling.h"

#include <errno.h>

/* Set at load. */
static struct window_options defaults;
static int (*hold_for_good)(struct error *error);

/* Only the collector touches this. */
static struct {
  struct window_sink *sinks;
  struct window_options options;
  struct session *session; /* NULL while no window is open */
  int64_t due_ns;
  struct counter {
    struct profile *before; /* its totals when the window began, or NULL */
    bool was_on;
  } counters[PROBE_KINDS];
  bool has_warned, has_ended;
} windows;

/* Relaxed: flags that order nothing. */
static _Atomic bool is_open, must_save;

void windows_set_defaults(const struct window_options *options) { defaults = *options; }
void windows_set_holder(int (*hold)(struct error *error)) { hold_for_good = hold; }

static void warn_once(const struct error *error) {
  if (!windows.has_warned)
    warn_user(error);
  windows.has_warned = true;
}

static void hand_out(const struct window *window) {
  for (const struct window_sink *sink = windows.sinks; sink != NULL; sink = sink->next)
    sink->take(window);
}

/* After a failure the totals stay, so the next window has what this one lacks. */
static int hand_out_counter(enum probe_kind kind, struct window window, struct error *error) {
  struct counter *counter = &windows.counters[kind];
  const bool was_on = counter->was_on;
  counter->was_on = probes_rate(kind) != 0;
  if (!was_on && !counter->was_on)
    return 0;
  struct profile *now = NULL, *increase = NULL;
  int result = probes_copy(kind, 0, &now, error);
  if (counter->before != NULL) /* a window shows all that is in use at its end */
    profile_clear_in_use(counter->before);
  if (result == 0)
    result = increase_since(counter->before, now, &increase, error);
  if (result != 0) {
    profile_free(now);
    return result;
  }
  profile_free(counter->before);
  counter->before = now;
  increase->time_ns = window.start_ns;
  increase->duration_ns = window.end_ns - window.start_ns;
  window.kind = (enum kind)(KIND_HEAP + kind);
  window.profile = increase;
  hand_out(&window);
  profile_free(increase);
  return 0;
}

/* Frees the session, which takes no more samples. Addresses are worth keeping without names. */
static void hand_out_all(struct session *session, bool is_last) {
  struct error error;
  struct profile *profile = session->profile;
  if (names_give(profile, &session->named_locations, &error) < 0)
    warn_once(&error);
  if (session_complete(session, profile) < 0) {
    error_no_memory(&error);
    warn_once(&error);
  }
  const struct window window = {session_is_wall(session) ? KIND_WALL : KIND_CPU, profile,
                                profile->time_ns, profile->time_ns + profile->duration_ns, is_last};
  hand_out(&window);
  for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
    if (hand_out_counter(kind, window, &error) < 0)
      warn_once(&error);
  session_free(session);
}

/* Without memory for a new session, the window grows longer. */
static void turn(bool may_be_last) {
  struct session *ended = windows.session;
  struct session *next = engine_renew_session(ended, !may_be_last);
  if (next == NULL)
    return;
  windows.session = next;
  atomic_store_explicit(&must_save, true, memory_order_relaxed);
  hand_out_all(ended, may_be_last);
}

static void forget_totals(void) {
  for (size_t kind = 0; kind < PROBE_KINDS; kind++) {
    profile_free(windows.counters[kind].before);
    windows.counters[kind].before = NULL;
  }
}

static int open_first(struct error *error) {
  names_begin();
  for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++) {
    struct counter *counter = &windows.counters[kind];
    counter->was_on = probes_rate(kind) != 0;
    const int result = sites_have_events(probe_of(kind)->sites)
                           ? probes_copy(kind, 0, &counter->before, error)
                           : 0;
    if (result < 0) {
      forget_totals();
      return result;
    }
  }
  const int result = engine_start_session(&windows.options.session, &windows.session, error);
  if (result < 0) {
    forget_totals();
    return result;
  }
  windows.due_ns = windows.session->started_ns + windows.options.length_ns;
  /* The samples of the wall clock need not pass through the ring. */
  atomic_store_explicit(&must_save, session_is_wall(windows.session), memory_order_relaxed);
  atomic_store_explicit(&is_open, true, memory_order_relaxed);
  return 0;
}

static void close_last(void) {
  struct session *ended = windows.session;
  session_end(ended);
  engine_stop_session(ended);
  windows.session = NULL;
  hand_out_all(ended, true);
  forget_totals();
  atomic_store_explicit(&is_open, false, memory_order_relaxed);
}

struct request {
  struct window_sink *sink;
  const struct window_options *options;
  struct error *error;
  int result;
};

static struct window_sink **link_of(const struct window_sink *sink) {
  struct window_sink **link = &windows.sinks;
  while (*link != NULL && *link != sink)
    link = &(*link)->next;
  return link;
}

static void add_sink(void *argument) {
  struct request *request = argument;
  if (windows.has_ended) {
    request->result = error_set(request->error, ESHUTDOWN, "the process is ending");
  } else if (windows.session == NULL) {
    windows.options = *request->options;
    if (windows.options.length_ns == 0)
      windows.options.length_ns = WINDOW_DEFAULT_NS;
    request->result = open_first(request->error);
  }
  if (request->result == 0)
    *link_of(request->sink) = request->sink;
}

bool windows_have_sink(const struct window_sink *sink) { return *link_of(sink) != NULL; }

int windows_prepare(struct error *error) {
  if (hold_for_good == NULL)
    return error_set(error, EAGAIN, "the library is still being loaded: call again after that");
  return hold_for_good(error);
}

int windows_add_sink(struct window_sink *sink, const struct window_options *options,
                     struct error *error) {
  struct request request = {sink, options != NULL ? options : &defaults, error, 0};
  request.result = session_check_options(&request.options->session, error);
  if (request.result == 0)
    request.result = windows_prepare(error);
  if (request.result == 0)
    collector_call(add_sink, &request);
  return request.result;
}

static void remove_sink(void *argument) {
  struct request *request = argument;
  struct window_sink **link = link_of(request->sink);
  if (*link == NULL) {
    request->result = -ESRCH;
    return;
  }
  if (windows.session != NULL && windows.sinks->next == NULL)
    close_last();
  else if (windows.session != NULL)
    turn(false);
  *link = request->sink->next;
  request->sink->next = NULL;
}

bool windows_remove_sink(struct window_sink *sink) {
  struct request request = {.sink = sink};
  collector_call(remove_sink, &request);
  return request.result == 0;
}

void windows_begin(void) {
  struct error error;
  if (windows.sinks != NULL && windows.session == NULL && open_first(&error) < 0)
    warn_once(&error);
}

int64_t windows_pass(int64_t now_ns) {
  if (windows.session == NULL)
    return INT64_MAX;
  if (now_ns >= windows.due_ns) {
    turn(false);
    now_ns = clock_read_ns(CLOCK_MONOTONIC);
    windows.due_ns += windows.options.length_ns;
    if (windows.due_ns <= now_ns) /* a stall is not made up for with a burst */
      windows.due_ns = now_ns + windows.options.length_ns;
  }
  int64_t sleep_ns = windows.due_ns - now_ns;
  for (const struct window_sink *sink = windows.sinks; sink != NULL; sink = sink->next) {
    const int64_t wanted_ns = sink->pass != NULL ? sink->pass(now_ns) : sleep_ns;
    sleep_ns = wanted_ns < sleep_ns ? wanted_ns : sleep_ns;
  }
  return sleep_ns;
}

/* Most children of a shell or a build are gone before their first sample, and leave no file. */
bool windows_have_nothing_to_save(void) {
  if (!atomic_load_explicit(&is_open, memory_order_relaxed))
    return true;
  bool has_some = atomic_load_explicit(&must_save, memory_order_relaxed) ||
                  atomic_load_explicit(&recorder.has_recorded, memory_order_relaxed);
  for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
    has_some |= sites_have_events(probe_of(kind)->sites);
  return !has_some;
}

void windows_save(bool is_final) {
  windows.has_ended = is_final;
  if (windows_have_nothing_to_save())
    return;
  if (is_final)
    close_last();
  else
    turn(true);
}

void windows_inherit(void) {
  session_free(windows.session);
  windows.session = NULL;
  forget_totals();
  atomic_store_explicit(&is_open, false, memory_order_relaxed);
}
