#ifndef CPUPROF_SOURCE_OUTSIDE_PERF_SAMPLER_H
#define CPUPROF_SOURCE_OUTSIDE_PERF_SAMPLER_H
/* Samples targets with perf: the kernel copies a thread's registers and stack, and never stops it.
 * New threads and processes inherit the events, and records tell of them. */

#include "source/outside/peek.h"
#include "source/outside/perf_rings.h"
#include "source/outside/targets.h"

/* Zero but for `targets`, and then perf_rings_open. */
struct perf_sampler {
  struct targets *targets;
  struct perf_rings rings;
  struct peeker peeker;
  proc_ids escaped; /* processes that lost their events at an exec, for the owner to take */
  bool has_lost_records, has_duplicates, was_full, was_throttled;
  /* Of the processes that have left the table: the CPU time that their clocks were seen to advance,
   * and the most that they can have used after the last reading. */
  int64_t seen_ns, most_unseen_ns;
  int64_t next_clocks_ns, next_settling_ns;
};

/* Opens events for all threads of a process, and sets *target. Returns 0 or a negative errno value,
 * which is -EMFILE if there are not enough descriptors. */
int perf_sampler_attach(struct perf_sampler *sampler, int pid, bool has_startup,
                        struct target **target);

/* Takes the records so far. Returns how long it can wait, unless a ring fills. */
int64_t perf_sampler_pass(struct perf_sampler *sampler, int64_t now_ns);

/* Stops sampling, and removes its targets. */
void perf_sampler_end(struct perf_sampler *sampler);

/* For perf_records.c. */
void perf_sampler_remove(struct perf_sampler *sampler, struct target *target, int64_t ended_ns);

/* In perf_records.c: for perf_rings_drain, with the sampler as its context. */
void perf_records_take(const struct perf_event_header *record, size_t ring, void *sampler);

#endif
