/* Gathers the stack of every thread, in short steps between which the collector does its other
 * work.
 *
 * A blocked thread is walked from outside. Only one that is running, or whose stack cannot be
 * walked so, gets a signal, and its answer comes through the ring before a later step. Nothing here
 * waits. All of it is for the collector, without threads_lock. */
#ifndef CPUPROF_SOURCE_THREADS_DUMP_H
#define CPUPROF_SOURCE_THREADS_DUMP_H

#include "collect/taken_sample.h"
#include "signal/record.h"

struct dumped_thread {
  int tid;
  char state; /* as task_read_state gives it */
  char name[THREAD_NAME_SIZE + 1];
  struct taken_sample *sample; /* the best so far, or NULL */
  const char *obstacle;        /* why the stack is missing or cut short, or NULL */

  bool is_settled, has_moved;
  int timer; /* as for clocks_aim */
  int64_t signalled_ns, refusing_since_ns;
};

/* Zero is empty. */
struct dump {
  ARRAY(struct dumped_thread) threads; /* by rising id */
  size_t unsettled, next_visit;
  bool lacks_memory;
  struct dump *next;
};

/* Lists the threads. `tid`, unless it is 0, is the caller, whose stack is given. The dump must stay
 * where it is until dump_end. */
void dump_begin(struct dump *dump, int tid, const struct walked_stack *stack, bool only_caller);

/* Visits threads that have no final stack yet. True if more can be visited without a pause. */
bool dump_step(struct dump *dump, int64_t deadline_ns);

/* Leaves the dump empty. */
void dump_end(struct dump *dump);

/* Hands a thread's answer, from the ring, to the dumps that wait for it. */
void dumps_take_answer(const struct taken_sample *sample);
/* In a forked child. */
void dumps_reset(void);

#endif
