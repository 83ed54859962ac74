#include "entry/gperftools/stack.h"

#include "process/profiler.h"
#include "source/host/here.h"

#include <errno.h>
#include <limits.h>

struct copy {
  const struct gperftools_stack_request *request;
  int skipped, count;
};

static bool has_room(const struct copy *copy) { return copy->count < copy->request->max_depth; }

static void add_frame(struct copy *copy, uintptr_t address, int size) {
  const struct gperftools_stack_request *request = copy->request;
  if (copy->skipped < request->skip_count) {
    copy->skipped++;
  } else if (has_room(copy)) {
    if (request->sizes != NULL)
      request->sizes[copy->count] = size;
    request->addresses[copy->count++] = (void *)address;
  }
}

/* A frame reaches from its own stack pointer to its caller's. */
static int frame_size(const struct walk_frame *frame) {
  const uintptr_t size = frame[1].sp - frame[0].sp;
  return size <= INT_MAX ? (int)size : 0;
}

/* A walk gives return addresses less one, and interrupted addresses as they are. Callers in this
 * library, as when we pass on a SIGPROF, are left out and do not count as skipped. */
static void add_walked_frames(struct copy *copy, const struct here *here) {
  bool is_interrupted = false;
  for (size_t i = 0; i < here->depth && has_room(copy); i++) {
    const uintptr_t address = frame_address(here->frames[i].frame);
    const bool is_signal = here_is_signal_frame(here, i);
    /* A signal's frame and the code that it interrupted may be on different stacks. */
    const bool has_size = !is_signal && i + 1 < here->depth;
    if (is_interrupted || !frame_is_own(address, 0))
      add_frame(copy, address + !is_interrupted, has_size ? frame_size(&here->frames[i]) : 0);
    is_interrupted = is_signal;
  }
}

int gperftools_stack_get(const struct gperftools_stack_request *request) {
  struct copy copy = {.request = request};
  if (!profiler_owns_process()) {
    add_frame(&copy, machine_strip_signature((uintptr_t)request->caller), 0);
    if (request->ucontext != NULL)
      add_frame(&copy, machine_register(request->ucontext, MACHINE_PC), 0);
    return copy.count;
  }
  const int saved_errno = errno;
  struct here here;
  here_begin(&here, request->caller);
  add_walked_frames(&copy, &here);
  here_end(&here);
  errno = saved_errno;
  return copy.count;
}
