#include "source/source.h"

#include "base/bulky.h"
#include "collect/names.h"
#include "process/profiler.h"
#include "profile/increase.h"
#include "signal/record.h"
#include "source/sites.h"

#include <errno.h>

const struct source *const sources[KIND_COUNT] = {
    [KIND_CPU] = &cpu_source,         [KIND_WALL] = &wall_source,
    [KIND_HEAP] = &heap_source,       [KIND_BLOCK] = &locks_source,
    [KIND_HOLDERS] = &holders_source, [KIND_THREADCREATE] = &threadcreate_source,
    [KIND_THREADS] = &dump_source,    [KIND_JEMALLOC] = &jemalloc_source,
};

/* Set at load. */
static int attach_results[KIND_COUNT];
static struct error attach_errors[KIND_COUNT] BULKY;

static _Atomic uint64_t rates[KIND_COUNT]; /* relaxed */

int source_check(enum kind kind, struct error *error) {
  if (attach_results[kind] < 0 && error != NULL)
    *error = attach_errors[kind];
  return attach_results[kind];
}

int source_set_rate(enum kind kind, uint64_t rate, struct error *error) {
  const struct source *source = sources[kind];
  if (source->set_rate == NULL)
    return error_set(error, EINVAL, "a stack dump has no rate: just take a snapshot");
  int result = source_check(kind, error);
  if (result == 0 && rate != 0 && source->sites != NULL) {
    result = profiler_is_watching() ? 0 : profiler_hold_for_good(error);
    atomic_store_explicit(&source->sites->period, rate, memory_order_relaxed);
  }
  if (result == 0)
    result = source->set_rate(rate, error);
  if (result == 0)
    atomic_store_explicit(&rates[kind], rate, memory_order_relaxed);
  return result;
}

uint64_t source_rate(enum kind kind) {
  return atomic_load_explicit(&rates[kind], memory_order_relaxed);
}

bool source_may_have_news(enum kind kind) {
  if (sources[kind]->sites != NULL)
    return sites_have_events(sources[kind]->sites);
  /* The wall clock's samples need not pass through the ring. */
  return kind == KIND_WALL || atomic_load_explicit(&recorder.has_recorded, memory_order_relaxed);
}

static int read_named(struct feed *feed, enum reading reading, struct profile **out,
                      struct error *error) {
  size_t named = 0;
  int result = sources[feed->kind]->read(feed, reading, out, error);
  if (result == 0 && feed->session == NULL && (result = names_give(*out, &named, error)) < 0) {
    profile_free(*out);
    *out = NULL;
  }
  return result;
}

int feed_open(struct feed *feed, bool is_windowed, struct error *error) {
  const struct source *source = sources[feed->kind];
  if (source->open != NULL)
    return source->open(feed, error);
  feed->was_on = source_rate(feed->kind) != 0;
  return is_windowed && source_may_have_news(feed->kind)
             ? read_named(feed, READ_SO_FAR, &feed->before, error)
             : 0;
}

/* Both sides of the subtraction are without lines, so that equal stacks are equal in every way. */
static int read_change(struct feed *feed, bool is_window, struct profile **out,
                       struct error *error) {
  struct profile *now = NULL;
  if (is_window && feed->before != NULL) /* a window shows all that is in use at its end */
    profile_clear_in_use(feed->before);
  feed->omits_peak = !is_window; /* the difference of two peaks would mean nothing */
  int result = read_named(feed, READ_SO_FAR, &now, error);
  if (result == 0)
    result = increase_since(feed->before, now, out, error);
  if (result != 0) {
    profile_free(now);
    return result;
  }
  (*out)->time_ns = (feed->before ?: now)->time_ns;
  (*out)->duration_ns = now->time_ns - (*out)->time_ns;
  profile_free(feed->before);
  feed->before = now;
  return 0;
}

int feed_read(struct feed *feed, enum reading reading, struct profile **out, struct error *error) {
  const bool is_window = reading >= READ_WINDOW;
  *out = NULL;
  if (feed->session != NULL || (!is_window && feed->before == NULL))
    return read_named(feed, reading, out, error);
  const bool was_on = feed->was_on;
  feed->was_on = source_rate(feed->kind) != 0;
  return !is_window || was_on || feed->was_on ? read_change(feed, is_window, out, error) : 0;
}

bool feed_has_news(const struct feed *feed) {
  return feed->session != NULL ? feed->session->taken_count != feed->session->saved_count
                               : source_may_have_news(feed->kind);
}

void feed_close(struct feed *feed) {
  if (sources[feed->kind]->close != NULL)
    sources[feed->kind]->close(feed);
  profile_free(feed->before);
  feed->before = NULL;
}

void sources_attach(void) {
  for (enum kind kind = 0; kind < KIND_COUNT; kind++)
    if (sources[kind]->attach != NULL)
      attach_results[kind] = sources[kind]->attach(&attach_errors[kind]);
}

void sources_lock(void) {
  for (enum kind kind = 0; kind < KIND_COUNT; kind++)
    if (sources[kind]->sites != NULL)
      sites_lock_for_fork(sources[kind]->sites);
}

void sources_unlock(void) {
  for (enum kind kind = 0; kind < KIND_COUNT; kind++)
    if (sources[kind]->sites != NULL)
      sites_unlock_after_fork(sources[kind]->sites);
}

void sources_reset(void) {
  for (enum kind kind = 0; kind < KIND_COUNT; kind++)
    if (sources[kind]->reset != NULL)
      sources[kind]->reset();
}
