#include "source/cpu/perf_clock.h"

#include "base/bulky.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/private_file.h"
#include "base/status_field.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "process/settings.h"
#include "signal/handler.h"
#include "signal/member.h"
#include "signal/perf_event.h"
#include "signal/record.h"
#include "source/cpu/clocks.h"
#include "source/cpu/cpu_clock.h"
#include "source/cpu/perf_trial.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

static char trial_program[PATH_MAX] BULKY; /* set at load, if there was a filter then */

static struct perf {
  int64_t period_ns;
  bool insists, has_passed_trial;
} perf;

bool perf_clock_is_in_use(void) {
  return atomic_load_explicit(&perf_events.is_in_use, memory_order_relaxed);
}

const char *perf_clock_obstacle(void) {
  return atomic_load_explicit(&perf_events.obstacle, memory_order_relaxed);
}

static void set_state(int64_t own_period_ns) {
  atomic_store_explicit(&perf_events.own_period_ns, own_period_ns, memory_order_relaxed);
  atomic_store_explicit(&perf_events.is_in_use, false, memory_order_relaxed);
  atomic_store_explicit(&perf_events.obstacle, NULL, memory_order_relaxed);
}

bool perf_clock_needs_collector(int64_t period_ns, bool insists) {
  return insists && (period_ns > cpu_clock_tick_ns() || perf_event_filter_obstacle() != NULL);
}

static void offer(bool offers) {
  atomic_store_explicit(&recorder.offers_perf, offers, memory_order_relaxed);
}

void perf_clock_set_period(int64_t period_ns, bool insists) {
  if (period_ns == perf.period_ns && insists == perf.insists)
    return;
  perf.period_ns = period_ns;
  perf.insists = insists;
  const bool is_own =
      ((member_round() != 0 && !member.is_on_demand) || profiler_goes_without_threads()) &&
      !perf_clock_needs_collector(period_ns, insists);
  set_state(is_own ? period_ns : 0);
  threads_lock();
  for (size_t i = 0; i < threads_size(); i++) {
    thread_slot_drop_perf(&thread_at(i)->slot);
    thread_at(i)->perf_grants = thread_at(i)->slot.own_perf_count = 0;
    thread_at(i)->slot.pace = (struct pace){.turn = 0};
  }
  threads_unlock();
  offer(period_ns != 0);
}

/* A signal names the descriptor that asked for it, and the handler knows ours by that. */
static uintptr_t route_and_map(int fd, int tid) {
  const bool routed =
      dup2(fd, PERF_DESCRIPTOR) == PERF_DESCRIPTOR && perf_event_route(PERF_DESCRIPTOR, tid);
  dup2(STDOUT_FILENO, PERF_DESCRIPTOR); /* a placeholder again */
  return routed ? perf_event_map(fd) : 0;
}

/* The first event on a machine can take milliseconds to open, so that is done without the lock. */
static void grant(struct thread *thread, int tid, int64_t period_ns) {
  const int fd = perf_event_create(&thread->slot, tid, period_ns);
  if (fd < 0)
    return;
  const uintptr_t page = route_and_map(fd, tid);
  if (page != 0) {
    threads_lock();
    const bool is_given = thread_tid(thread) == tid && clocks_add_perf(thread, page, period_ns);
    threads_unlock();
    if (is_given)
      perf_event_start(fd);
    else
      munmap((void *)page, 1);
  }
  close(fd);
}

int perf_clock_attach(struct error *error) {
  (void)error;
  if (!child_started_under_filter() ||
      private_file_find(PERF_TRIAL_PROGRAM, trial_program, NULL) < 0)
    trial_program[0] = '\0';
  return 0;
}

/* Only for the filters that the process was started with. Those let it exec, but one that it has
 * added since may kill it for starting the trial too. Unless the user insists, the kernel must also
 * count filters, and the user must not have asked us to start no program. */
static bool may_try(long filters) {
  return child_started_under_filter() && (perf.insists || (filters > 0 && settings.wants_lines)) &&
         child_is_allowed(0);
}

static const char *find_obstacle(void) {
  if (!collector_has_own_descriptors())
    return PERF_UNUSED "it would need one of the program's descriptors; see cpuprof doctor";
  const char *obstacle = perf_event_filter_obstacle();
  if (obstacle == NULL || (perf.insists && perf.has_passed_trial))
    return NULL;
  const long filters = status_field(OWN_STATUS, STATUS_FILTERS);
  if (filters > 0 &&
      -filters == atomic_load_explicit(&perf_events.tried_filters, memory_order_relaxed))
    return obstacle;
  if (!may_try(filters))
    return perf.insists ? NULL : obstacle;
  const int result = perf_trial_run(trial_program);
  if (result == PERF_TRIAL_NOT_RUN)
    return PERF_UNUSED "a seccomp filter is in force, and " PERF_TRIAL_PROGRAM
                       " could not be run to try it";
  perf.has_passed_trial = result != PERF_TRIAL_KILLED;
  if (filters > 0)
    atomic_store_explicit(&perf_events.tried_filters,
                          (int32_t)(perf.has_passed_trial ? filters : -filters),
                          memory_order_relaxed);
  return perf.has_passed_trial ? NULL : PERF_KILLED_BY_FILTER;
}

/* A thread that has a clock keeps it, whatever stands in the way of a new one. */
static void serve(struct thread *thread, const char *obstacle) {
  struct thread_slot *slot = &thread->slot;
  threads_lock();
  const int tid = thread_tid(thread);
  const bool is_first = atomic_load_explicit(&slot->wants_perf, memory_order_relaxed) &&
                        !perf_event_is_given(slot) && clocks_is_armed(thread) &&
                        thread->perf_grants < PERF_MOST_GRANTS;
  const bool is_due = is_first || (perf_event_is_given(slot) && pace_is_due(&slot->pace));
  const int64_t period_ns = is_due ? pace_choose(&slot->pace, perf.period_ns,
                                                 (uint32_t)clock_read_ns(CLOCK_MONOTONIC), false)
                                   : 0;
  thread->perf_grants += is_first;
  threads_unlock();
  if (is_due && obstacle == NULL)
    grant(thread, tid, period_ns);
  else if (is_first)
    atomic_store_explicit(&perf_events.obstacle, obstacle, memory_order_relaxed);
}

void perf_clock_serve(void) {
  if (!atomic_exchange_explicit(&recorder.perf_is_wanted, false, memory_order_relaxed) ||
      perf.period_ns == 0 ||
      atomic_load_explicit(&perf_events.own_period_ns, memory_order_relaxed) != 0)
    return;
  const char *obstacle = perf_clock_obstacle() ?: find_obstacle();
  for (size_t i = 0; i < threads_size() && perf_clock_obstacle() == NULL; i++)
    serve(thread_at(i), obstacle);
  offer(perf_clock_obstacle() == NULL);
}

void perf_clock_reset(void) {
  perf = (struct perf){.period_ns = 0};
  set_state(0);
  offer(false);
}
