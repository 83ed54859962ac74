/* Walks the calling thread's own stack, outside any signal handler of ours.
 *
 * It uses the thread's sampling walker, so signals are blocked from here_begin to here_end. Where a
 * rule is missing it waits for the collector to compile it, which is rare once a program is warm.
 * It calls neither malloc nor the loader, and needs little stack. */
#ifndef CPUPROF_SOURCE_HOST_HERE_H
#define CPUPROF_SOURCE_HOST_HERE_H

#include "signal/walk.h"

struct here {
  const struct walk_frame *frames; /* leaf first */
  size_t depth;
  bool is_truncated;

  /* Private. */
  uint64_t mask;
  struct walk_frame only_frame;
  struct deferred_walk *deferred;
  struct walker *borrowed;
};

/* The stack starts at the frame that `caller`, a return address, lies in. If that cannot be
 * reached, it is that one frame, truncated. */
void here_begin(struct here *here, const void *caller);

/* The same, with the caller's own limit on waiting for the collector. */
void here_begin_within(struct here *here, const void *caller, int64_t patience_ns);
void here_end(struct here *here);

#endif
