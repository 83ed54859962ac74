/* The table of the host's threads.
 *
 * A thread attaches itself when it was created through our wrapper or calls the API; it then has an
 * alternate signal stack and detaches itself at its end. Any other thread is found from outside by
 * the collector, which also notices its end. Everything here is under threads_lock, which a host
 * thread takes only with signals blocked. */
#ifndef CPUPROF_SOURCE_HOST_THREADS_H
#define CPUPROF_SOURCE_HOST_THREADS_H

#include "base/array.h"
#include "signal/thread_slot.h"

#include <signal.h>

enum thread_state { THREAD_FREE, THREAD_STARTING, THREAD_ATTACHED, THREAD_FOUND, THREAD_STATES };

struct thread {
  uint16_t index; /* first: see THREAD_HEAD_BYTES */
  enum thread_state state;
  struct thread *next_free;
  uintptr_t signal_stack_low;

  /* What its creator leaves for a starting thread. */
  void *(*routine)(void *);
  void *argument;
  size_t stack_bytes;
  bool starts_blocking_sigprof;

  bool is_ending;       /* its key's destructor has run once */
  bool refuses_sigprof; /* it really blocks it, as seen from outside */
  bool has_refused;     /* it has been seen to, and not just as it started */
  bool has_small_signal_stack;
  stack_t hosts_signal_stack; /* the one that ours stands in for; its size is 0 if there is none */
  const bool *blocks_sigprof; /* an attached thread's host_blocks_sigprof */
  int perf_grants;
  int64_t examined_cpu_ns; /* its CPU time when the collector last looked at its signal mask */

  int64_t sleeps_when_open; /* task_count_sleeps, if SIGPROF seemed open at that look; else -1 */
  int64_t started_ns;       /* when it entered the table, on CLOCK_MONOTONIC */
  _Atomic int64_t ended_ns; /* when it began to detach itself, or 0; relaxed */
  int64_t ended_cpu_ns;     /* its CPU time then, if departures are kept; else 0 */
  struct thread_slot slot;  /* last, as most of it is never touched */
};

void threads_lock(void);
void threads_unlock(void);

/* Returns a clean entry in this state, or NULL when memory or the table runs out. */
struct thread *thread_acquire(enum thread_state state);
void thread_set_state(struct thread *thread, enum thread_state state);

/* Stops its clocks and frees the entry. */
void thread_release(struct thread *thread);

struct thread *thread_find(int tid);

/* Entries, free ones too, have the indexes below threads_size(). */
size_t threads_size(void);
struct thread *thread_at(size_t index);
size_t threads_in_state(enum thread_state state);

static inline int thread_tid(const struct thread *thread) {
  return atomic_load_explicit(&thread->slot.tid, memory_order_relaxed);
}

/* NULL unless the calling thread has attached itself. It needs no lock. */
struct thread *thread_of_caller(void);

/* A thread that has left the table. */
struct departure {
  size_t index;
  int tid;
  int64_t started_ns, ended_ns, ended_cpu_ns;
};
typedef ARRAY(struct departure) departure_list;

/* While this is on, thread_release notes each departure. Asking needs no lock. */
void threads_keep_departures(bool keeps);
bool threads_are_keeping_departures(void);
/* Exchanges those noted so far for `list`, which is empty. */
void threads_take_departures(departure_list *list);

/* The alternate signal stack that comes with an entry. */
stack_t thread_signal_stack(const struct thread *thread);

/* Notes the bounds of the process's first stack. */
void thread_use_main_stack(struct thread *thread);

#endif
