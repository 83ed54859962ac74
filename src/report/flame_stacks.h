/* What both kinds of flame graph draw: the stacks of one or two profiles, as function names. */
#ifndef CPUPROF_REPORT_FLAME_STACKS_H
#define CPUPROF_REPORT_FLAME_STACKS_H

#include "report/flame.h"
#include "report/frame.h"
#include "report/losses.h"

enum { FLAME_MAX_FRAMES = 1 << 27 }; /* in all stacks together, with inlined calls */

enum flame_side { FLAME_NEW, FLAME_OLD, FLAME_SIDES };

/* Functions with the same name are merged, as in the other reports, but the kernel's and Python's
 * stay apart from the rest. The strings last as long as the stacks. */
struct flame_function {
  const char *name, *full_name; /* the second is empty unless the first is shortened */
  const char *file, *module;
  enum frame_origin origin;
  uint32_t line; /* its first, or else the lowest that was sampled */
  bool in_other_files;
  enum flame_side side; /* the profile that gave the file and the line */
};

struct flame_stack {
  uint32_t first_frame, depth; /* from the graph's root outwards */
  uint32_t sample;
  enum flame_side side;
};

/* A sample type that every side has. */
struct flame_type {
  const char *name, *unit;
  uint32_t index[FLAME_SIDES];
  double per_sample[FLAME_SIDES]; /* the mean value of one sample, or 0 if that is unknown */
  int bytes_type;                 /* for a heap's objects, the type that has their bytes; or -1 */
};

struct flame_stacks {
  const struct profile *profiles[FLAME_SIDES]; /* the old may be NULL */
  const char *title;
  struct flame_type types[PROFILE_MAX_TYPES];
  uint32_t type_count, default_type;
  bool has_negatives;

  struct profile *keys; /* its string N + 1 identifies function N */
  ARRAY(struct flame_function) functions;
  ARRAY(uint32_t) frames;           /* functions */
  bool keeps_lines;                 /* the options ask for source lines */
  ARRAY(uint32_t) lines;            /* by frame: its line in the new profile, plus one; or 0 */
  ARRAY(struct flame_stack) stacks; /* sorted, so that those with a common start are adjacent */
};

extern const struct flame_options flame_no_options;

/* `stacks` refers to the profiles and the title, and is empty after a failure. */
int flame_stacks_build(const struct profile *profile, const struct flame_options *options,
                       bool leaf_first, struct flame_stacks *stacks, struct error *error);
void flame_stacks_free(struct flame_stacks *stacks);

/* The number of frames that two stacks share at their start. */
uint32_t flame_stacks_shared(const struct flame_stacks *stacks, const struct flame_stack *a,
                             const struct flame_stack *b);

/* A stack's value of one type. A negative value gives 0. */
int64_t flame_stacks_value(const struct flame_stacks *stacks, const struct flame_stack *stack,
                           uint32_t type);

/* The value of one of a stack's samples, or 0 if that is unknown. Times the stack's value, it is
 * the variance of the sampling noise. */
double flame_stacks_sample_weight(const struct flame_stacks *stacks,
                                  const struct flame_stack *stack, uint32_t type);

/* Finds the losses of one side, which has none if it has no profile. Returns the words that go
 * before each. */
const char *flame_stacks_losses(const struct flame_stacks *stacks, enum flame_side side,
                                struct losses *losses);

#define FLAME_NEGATIVES_REMARK "Negative values are left out."

#endif
