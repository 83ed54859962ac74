#ifndef CPUPROF_SOURCE_OUTSIDE_POLLER_H
#define CPUPROF_SOURCE_OUTSIDE_POLLER_H
/* Samples targets with ptrace, in rounds at uneven intervals.
 *
 * A round stops each thread that is running, one at a time. Its sample weighs the CPU time that it
 * has used since its last one, so totals are true at any rate. For the wall clock, the stack of a
 * waiting thread is read without a stop, and is read again only after the thread has run. */

#include "source/outside/targets.h"
#include "source/outside/tracer.h"

enum { POLLER_MOST_HZ = 200 };

/* Zero but for the first three. */
struct poller {
  struct targets *targets;
  bool is_wall;
  int64_t period_ns;

  size_t count; /* of its targets, as of the last round or attachment */
  uint64_t rounds;
  int64_t next_round_ns;
  proc_ids tids;
  proc_ids late; /* threads that may still be traced: see tracer_take */
  struct snapshot snapshot;
};

/* Sets *target. Returns 0 or a negative errno value, which is -EBUSY if it is traced already. */
int poller_attach(struct poller *poller, int pid, bool has_startup, struct target **target);

/* Returns how long it can wait. */
int64_t poller_pass(struct poller *poller, int64_t now_ns);

/* Removes its targets. */
void poller_end(struct poller *poller);

#endif
