#ifndef CPUPROF_SIGNAL_PERF_EVENT_H
#define CPUPROF_SIGNAL_PERF_EVENT_H
/* Opens the perf event that is a thread's fast clock.
 *
 * The collector does that in its own descriptor table. In a process that has no collector, a thread
 * does it in its handler, and holds one of the host's descriptors for some microseconds. Either way
 * the event is mapped and the descriptor closed. All is relaxed but `is_busy`. */

#include "signal/thread_slot.h"

/* A thread that keeps blocking SIGPROF loses the clock each time, and soon stays on its timer. */
enum { PERF_MOST_GRANTS = 8 };
enum { PERF_MOST_DESCRIPTORS = 1 << 16 };

#define PERF_UNUSED "the perf clock is not used, as "
#define PERF_UNDER_FILTER                                                                          \
  PERF_UNUSED "a seccomp filter is in force that could not be tried safely; if it allows perf, "   \
              "set CPUPROFILE_CLOCK=perf"
#define PERF_KILLED_BY_FILTER PERF_UNUSED "a seccomp filter would kill the process for it"

struct perf_events {
  _Atomic int64_t own_period_ns; /* 0 unless threads open their own */
  /* How many seccomp filters a trial was made under; negative if they killed for it. */
  _Atomic int32_t tried_filters;
  _Atomic bool is_in_use;
  _Atomic bool is_busy;           /* a lock: a thread has such a descriptor, or one is forking */
  _Atomic(const char *) obstacle; /* the comment that says why there are none, or NULL */
};

extern struct perf_events perf_events;

/* NULL if the calling thread has no seccomp filter, or just those that have passed a trial. */
const char *perf_event_filter_obstacle(void);

static inline bool perf_event_is_given(const struct thread_slot *slot) {
  return atomic_load_explicit(&slot->perf_page, memory_order_relaxed) != 0;
}

/* A stopped event's descriptor, or -errno. If a thread's first event fails in a way that will last,
 * that sets the obstacle. */
int perf_event_create(const struct thread_slot *slot, int tid, int64_t period_ns);
/* Has it send SIGPROF to the thread. The signal names this descriptor. */
bool perf_event_route(int fd, int tid);
/* Returns the page that keeps it alive, or 0. */
uintptr_t perf_event_map(int fd);
/* Makes it the thread's clock, in place of any other, unless the thread has lost its timer or
 * yielded meanwhile. */
void perf_event_give(struct thread_slot *slot, uintptr_t page, int64_t period_ns);
void perf_event_start(int fd);

/* All of that, for the calling thread, in its handler. */
void perf_event_take(struct thread_slot *slot);
bool perf_event_is_ours(int fd);

/* Steps in the table of process/lifecycle.c. A child must not inherit a descriptor: the event would
 * outlive an exec of its thread, and kill the new program. */
void perf_events_lock(void);
void perf_events_unlock(void);

#endif
