#ifndef CPUPROF_SOURCE_OUTSIDE_PEEK_H
#define CPUPROF_SOURCE_OUTSIDE_PEEK_H
/* Finds the callers of time in the kernel that perf may not sample, without stopping a thread.
 *
 * A thread that uses a processor for a few periods and gives no sample is in the kernel, and so its
 * stack lies still. Its memory is read then, and searched for the system call that it is in. The
 * thread's time without samples, from just before that stretch to just after, goes to that stack.
 * Calls that are brief and far apart are not seen, and stay with kernel_time_settle. */

#include "source/outside/targets.h"

enum { PEEK_MOST_THREADS = 16 };

/* Zero is a start. */
struct peeker {
  struct peeked {
    int pid, tid;
  } threads[PEEK_MOST_THREADS];
  size_t count;
  int64_t next_look_ns;
  bool is_refused; /* it needs the permission that ptrace needs */
};

/* After the walk of each sample. */
void peek_note_sample(struct peeker *peeker, struct targets *targets, struct target *target,
                      struct target_thread *thread, int64_t time_ns);

/* Call it when all samples so far have been noted. Returns how long it can wait. */
int64_t peek_pass(struct peeker *peeker, struct targets *targets, int64_t now_ns);

/* The time that is waiting to go to a stack. */
int64_t peek_claimed_ns(const struct target_thread *thread);
/* Sends that. `thread` may be NULL. */
void peek_end(struct targets *targets, struct target *target, struct target_thread *thread);

#endif
