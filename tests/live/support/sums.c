#include "live/support/live.h"

#include <stdlib.h>
#include <string.h>

/* Each end of a stretch of work can be off by one tick, which is 10 ms on the slowest kernels. */
static const int64_t EDGE_ERROR_NS = 20 * NS_PER_MS;
enum { ERROR_PERCENT = 5, PRINTED_STACKS = 40, PRINTED_FRAMES = 12 };

static bool name_fits(const char *wanted, const char *name) {
  return !wanted || (name && strcmp(wanted, name) == 0);
}

/* Returns the first frame from `start` on that fits, or the depth. */
static size_t frame_find(const struct cpuprof_stack *stack, size_t start, const char *function) {
  while (start < stack->depth && !name_fits(function, stack->functions[start]))
    start++;
  return start < stack->depth ? start : stack->depth;
}

static bool filter_accepts(const struct filter *filter, const struct cpuprof_stack *stack) {
  size_t start = filter->under ? frame_find(stack, 0, filter->under) + 1 : 0;
  return frame_find(stack, start, filter->function) < stack->depth &&
         name_fits(filter->root, stack->functions[0]) &&
         name_fits(filter->leaf, stack->functions[stack->depth - 1]) &&
         name_fits(filter->thread, stack->thread_name) &&
         (!filter->accepts || filter->accepts(stack));
}

static const struct cpuprof_stack *stack_at(const cpuprof_profile *profile, size_t index) {
  const struct cpuprof_stack *stack = NULL;
  assert_ok(cpuprof_profile_stack(profile, index, &stack));
  return stack;
}

struct sum sum_filtered(const cpuprof_profile *profile, const struct filter *filter) {
  struct sum sum = {0};
  for (size_t i = 0; i < cpuprof_profile_stack_count(profile); i++) {
    const struct cpuprof_stack *stack = stack_at(profile, i);
    if (!filter_accepts(filter, stack))
      continue;
    if (sum.stacks++ == 0 || stack->depth < sum.min_depth)
      sum.min_depth = stack->depth;
    if (stack->depth > sum.max_depth)
      sum.max_depth = stack->depth;
    sum.weight_ns += stack->weight;
    sum.samples += stack->samples;
  }
  return sum;
}

static void profile_print(const cpuprof_profile *profile) {
  for (size_t i = 0; i < cpuprof_profile_stack_count(profile) && i < PRINTED_STACKS; i++) {
    const struct cpuprof_stack *stack = stack_at(profile, i);
    print_error("%7.1f ms, thread %s, %zu frames:", (double)stack->weight / NS_PER_MS,
                stack->thread_name ? stack->thread_name : "-", stack->depth);
    for (size_t frame = 0; frame < stack->depth; frame++)
      if (frame == 0 || frame + PRINTED_FRAMES >= stack->depth)
        print_error(" %s", stack->functions[frame]);
    print_error("\n");
  }
}

void sum_check_weight(const cpuprof_profile *profile, const struct filter *filter,
                      int64_t expected_ns, const char *file, int line) {
  int64_t weight_ns = sum_filtered(profile, filter).weight_ns;
  if (weight_ns > 0 &&
      llabs(weight_ns - expected_ns) <= EDGE_ERROR_NS + expected_ns * ERROR_PERCENT / 100)
    return;
  print_error("the stacks weigh %.1f ms, but the clock counted %.1f ms\n",
              (double)weight_ns / NS_PER_MS, (double)expected_ns / NS_PER_MS);
  profile_print(profile);
  _fail(file, line);
}

void sum_check_whole(const cpuprof_profile *profile, const char *file, int line) {
  if (sum_all(profile).stacks > 0 && sum_of(profile, .function = "[truncated]").stacks == 0 &&
      sum_of(profile, .function = "[lost]").stacks == 0)
    return;
  print_error("the profile is empty, or has truncated or lost stacks\n");
  profile_print(profile);
  _fail(file, line);
}
