#ifndef CPUPROF_SOURCE_OUTSIDE_SAMPLES_H
#define CPUPROF_SOURCE_OUTSIDE_SAMPLES_H
/* Walks a target's stacks and sends them, with the modules and files that they need. */

#include "source/outside/targets.h"

/* A finder of the target's code. `context` must outlast its use. */
struct target_code {
  struct targets *targets;
  struct target *target;
};
struct code_finder samples_finder(struct target_code *context);

/* Leaves the frames in targets->walk. There is at least one. */
void samples_walk(struct targets *targets, struct target *target, const struct stack_copy *copy);

struct outside_sample {
  enum record_kind kind;
  int64_t count, weight_ns;
  int64_t time_ns, spread_ns;    /* as in a record */
  const uint64_t *kernel, *user; /* each leaf first */
  size_t kernel_depth, user_depth;
  bool is_truncated, is_in_kernel;
};

/* Makes the last walk the sample's user stack. */
void samples_use_walk(struct targets *targets, struct outside_sample *sample);

void samples_send(struct targets *targets, struct target *target,
                  const struct target_thread *thread, const struct outside_sample *sample);
void samples_send_status(struct targets *targets, struct target *target, enum stage stage);

#endif
