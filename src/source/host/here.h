/* Walks the calling thread's own stack, outside any signal handler of ours.
 *
 * It uses the thread's sampling walker, so signals are blocked from here_begin to here_end. It
 * waits for no other thread, calls neither malloc nor the loader, and needs little stack. */
#ifndef CPUPROF_SOURCE_HOST_HERE_H
#define CPUPROF_SOURCE_HOST_HERE_H

#include "signal/python_chain.h"

struct here {
  const struct walk_frame *frames; /* leaf first */
  size_t depth;
  bool is_truncated;

  /* Private. */
  uint64_t mask;
  struct walk_frame only_frame;
  struct walker *walker, *borrowed;
  struct python_room *python;
};

/* The stack starts at the frame that `caller`, a return address, lies in. If that cannot be
 * reached, it is that one frame, truncated. */
void here_begin(struct here *here, const void *caller);
void here_end(struct here *here);

/* Once, between the two: puts Python's frames among the others. */
void here_add_python(struct here *here);

/* Whether frames[index] is a signal's trampoline. The next frame is then the interrupted code. */
bool here_is_signal_frame(const struct here *here, size_t index);

#endif
