/* A kind of profile that counts events rather than time. */
#ifndef CPUPROF_SOURCE_SOURCE_H
#define CPUPROF_SOURCE_SOURCE_H

#include "base/error.h"
#include "source/sites.h"

/* In the order of enum cpuprof_kind. */
enum probe_kind { PROBE_HEAP, PROBE_BLOCK, PROBE_THREADCREATE, PROBE_KINDS };

enum { PROBE_ONLY_IN_USE = 1, PROBE_ONLY_CONTENTION = 4 }; /* flags for snapshots */

struct probe {
  uint64_t default_rate;
  bool starts_by_itself; /* once it is available, without being asked */

  /* At load. Finds the wrappers; -ENOTSUP says which library to load, and how. */
  int (*attach)(struct error *error);

  /* Any thread, once the sampler is held. Returns 0 or -ENOMEM. */
  int (*set_rate)(uint64_t rate);

  /* On the collector. The caller owns *out, whose locations have no names yet. */
  int (*snapshot)(unsigned flags, struct profile **out, struct error *error);

  /* Their lock is held across fork, after the sampler's locks but before the heap's. */
  struct sites *sites;

  /* These run under that lock. The first may be NULL. */
  void (*before_fork)(void);
  void (*after_fork)(bool in_child);
};

extern const struct probe heap_probe, block_probe, threadcreate_probe;

#endif
