/* Walks a stack by rules, and remembers it so as to skip most of the next walk.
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

/* Zeroed, a walker remembers no stack; to reuse frames, each thread needs its own. */
struct walker {
  uint32_t depth;
  uint32_t reusable; /* how many of the outermost frames the next walk may join */
  struct code_lookup lookup;
  /* Where the walk starts, for rules that need more than sp and fp. Set either one, or neither. */
  const ucontext_t *context;
  const struct all_registers *start;

  /* A walk writes its fresh frames from the start, and ends by moving them next to those that it
   * keeps. So the last `depth` are the stack, leaf first, and a shallow one touches little memory.
   */
  struct walk_frame frames[WALK_MAX_DEPTH + 1];
  struct code_space space;
};

enum walk_result {
  WALK_COMPLETE,  /* it reached the thread's entry */
  WALK_TRUNCATED, /* too deep, or a step failed: the innermost frames are there */
};

enum walk_result walk_stack(struct walker *walker, const struct registers *interrupted,
                            struct stack_view *view);

/* For walk.c: steps from the fresh frame `at` by its whole row of CFI. */
enum step_result walk_step_complex(struct walker *walker, const struct walk_frame *at,
                                   struct registers *registers, struct stack_view *view);

static inline const struct walk_frame *walk_frames(const struct walker *walker) {
  return walker->frames + WALK_MAX_DEPTH + 1 - walker->depth;
}

#endif
