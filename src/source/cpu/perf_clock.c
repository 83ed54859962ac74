#include "source/cpu/perf_clock.h"

#include "base/bulky.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/private_file.h"
#include "process/collector.h"
#include "signal/handler.h"
#include "signal/member.h"
#include "signal/perf_event.h"
#include "signal/record.h"
#include "source/cpu/clocks.h"
#include "source/cpu/cpu_clock.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static char trial_program[PATH_MAX] BULKY; /* set at load, if there was a filter then */

static struct perf {
  int64_t period_ns;
  bool insists, is_known_safe;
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
  return insists && (period_ns > cpu_clock_tick_ns() || prctl(PR_GET_SECCOMP) != 0);
}

static void offer(bool offers) {
  atomic_store_explicit(&recorder.offers_perf, offers, memory_order_relaxed);
}

/* Longer by 1.6%, in the golden ratio, so that it shares no beat with a loop at a round rate. */
static int64_t off_beat(int64_t period_ns) { return period_ns + period_ns * 1618034 / 100000000; }

void perf_clock_set_period(int64_t period_ns, bool insists) {
  period_ns = off_beat(period_ns);
  if (period_ns == perf.period_ns && insists == perf.insists)
    return;
  perf.period_ns = period_ns;
  perf.insists = insists;
  const bool is_own = member_round() != 0 && !member.is_on_demand &&
                      !perf_clock_needs_collector(period_ns, insists);
  set_state(is_own ? period_ns : 0);
  threads_lock();
  for (size_t i = 0; i < threads_size(); i++) {
    thread_slot_drop_perf(&thread_at(i)->slot);
    thread_at(i)->perf_grants = thread_at(i)->slot.own_perf_count = 0;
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
static void grant(struct thread *thread, int tid) {
  const int fd = perf_event_create(tid, perf.period_ns);
  if (fd < 0)
    return;
  const uintptr_t page = route_and_map(fd, tid);
  if (page != 0) {
    threads_lock();
    const bool is_given =
        thread_tid(thread) == tid && clocks_add_perf(thread, page, perf.period_ns);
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
      private_file_find("cpuprof-try-perf", trial_program, NULL) < 0)
    trial_program[0] = '\0';
  return 0;
}

/* Only for the filters that the process was started with. Those let it exec, but one that it has
 * added since may kill it for starting the trial too. */
static const char *try_in_child(void) {
  if (!child_started_under_filter() || !child_is_allowed(0))
    return NULL;
  const struct child_request request = {(const char *const[]){trial_program, NULL},
                                        (const char *const[]){NULL}, &(struct buffer){0},
                                        clock_read_ns(CLOCK_MONOTONIC) + NS_PER_S};
  struct child_output output;
  const int result = child_run(&request, &output);
  const bool has_survived = output.size > 0;
  child_output_free(&output);
  if (result < 0)
    return PERF_UNUSED
        "a seccomp filter is in force, and cpuprof-try-perf could not be run to try it";
  return has_survived ? NULL : PERF_UNUSED "a seccomp filter would kill the process for it";
}

static const char *find_obstacle(void) {
  if (!collector_has_own_descriptors())
    return PERF_UNUSED "it would need one of the program's descriptors";
  if (!perf.insists && prctl(PR_GET_SECCOMP) != 0)
    return PERF_UNDER_FILTER;
  const char *obstacle = perf.is_known_safe ? NULL : try_in_child();
  perf.is_known_safe = obstacle == NULL;
  return obstacle;
}

static bool is_due(struct thread *thread) {
  return atomic_load_explicit(&thread->slot.wants_perf, memory_order_relaxed) &&
         atomic_load_explicit(&thread->slot.perf_page, memory_order_relaxed) == 0 &&
         clocks_is_armed(thread) && thread->perf_grants < PERF_MOST_GRANTS && ++thread->perf_grants;
}

void perf_clock_serve(void) {
  if (!atomic_exchange_explicit(&recorder.perf_is_wanted, false, memory_order_relaxed) ||
      perf.period_ns == 0 ||
      atomic_load_explicit(&perf_events.own_period_ns, memory_order_relaxed) != 0)
    return;
  if (perf_clock_obstacle() == NULL)
    atomic_store_explicit(&perf_events.obstacle, find_obstacle(), memory_order_relaxed);
  for (size_t i = 0; i < threads_size() && perf_clock_obstacle() == NULL; i++) {
    threads_lock();
    struct thread *thread = thread_at(i);
    const int tid = is_due(thread) ? thread_tid(thread) : 0;
    threads_unlock();
    if (tid != 0)
      grant(thread, tid);
  }
  offer(perf_clock_obstacle() == NULL);
}

void perf_clock_reset(void) {
  perf = (struct perf){.period_ns = 0};
  set_state(0);
  offer(false);
}
