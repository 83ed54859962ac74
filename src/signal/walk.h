/* Walks a stack by compiled rules, and remembers it so as to skip most of the next walk.
 *
 * Between two samples the outer frames of a stack rarely change. A walk first checks, from the root
 * inwards, how many remembered return addresses are still in their slots; those loads do not wait
 * for each other. It then steps from the leaf only until it meets one of those frames. */
#ifndef CPUPROF_SIGNAL_WALK_H
#define CPUPROF_SIGNAL_WALK_H

#include "signal/code_map.h"
#include "signal/step.h"

enum { WALK_MAX_DEPTH = 1024 };

struct walk_frame {
  uint64_t frame; /* see frame_address; an exact PC, or a return address less one */
  uintptr_t sp;
  int16_t ra_word, fp_word; /* the words, counted from sp, that pc and fp came from; 0 for none */
  /* Whether the CFA of this frame or a caller depends on this fp. -1: no. Otherwise fp - sp if
   * fp_word holds fp (only this case is checked), or -2 - (fp - sp) if the callee passed it on. */
  int32_t fp_needed;
};

/* Zeroed, a walker remembers no stack; to reuse frames, each thread needs its own. `frames` fills
 * from its end and `fresh` from its start, so that a shallow stack touches little memory. */
struct walker {
  struct walk_frame frames[WALK_MAX_DEPTH]; /* the last `depth` are the stack, leaf first */
  uint32_t depth;
  uint32_t reusable; /* how many of the outermost frames the next walk may join */
  struct code_lookup lookup;
  uintptr_t missing; /* after WALK_DEFERRED, the address that could not be stepped from */

  /* For walks outside a handler; NULL inside one. `compile` makes the rule for an address exist,
   * and `step_complex` steps from the frame with this index by other means. */
  bool (*compile)(void *context, uintptr_t address);
  enum step_result (*step_complex)(void *context, uint32_t index, bool interrupted,
                                   struct registers *registers);
  void *context;

  struct walk_frame fresh[WALK_MAX_DEPTH];
};

enum walk_result {
  WALK_COMPLETE,  /* it reached the thread's entry */
  WALK_TRUNCATED, /* too deep, or a step failed: the innermost frames are there */
  WALK_DEFERRED,  /* a rule is missing or complex: no frames; take a copy */
};

enum walk_result walk_stack(struct walker *walker, const struct registers *interrupted,
                            struct stack_view *view);

static inline const struct walk_frame *walk_frames(const struct walker *walker) {
  return walker->frames + WALK_MAX_DEPTH - walker->depth;
}

#endif
