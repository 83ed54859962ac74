#include "source/outside/kernel_time.h"

#include "base/clock.h"
#include "source/outside/peek.h"
#include "source/outside/samples.h"

#include <sys/param.h>

/* /proc gives system time in hundredths of a second, rounded down. */
#define SYSTEM_TIME_STEP_NS (10 * NS_PER_MS)

void kernel_time_send(struct targets *targets, struct target *target, struct target_thread *thread,
                      int64_t weight_ns, const uint64_t *callers, size_t depth) {
  static const uint64_t kernel = KERNEL_UNKNOWN_FRAME;
  thread->settled_ns += weight_ns;
  thread->settled_system_ns += weight_ns;
  samples_send(
      targets, target, thread,
      &(struct outside_sample){.count = (weight_ns + targets->period_ns / 2) / targets->period_ns,
                               .weight_ns = weight_ns,
                               .time_ns = clock_read_ns(CLOCK_MONOTONIC),
                               .spread_ns = weight_ns,
                               .kernel = &kernel,
                               .kernel_depth = 1,
                               .user = callers,
                               .user_depth = depth});
}

/* Up to a period of a thread's time is always waiting for its next sample. */
static void settle_thread(struct targets *targets, struct target *target,
                          struct target_thread *thread) {
  struct proc_schedule schedule;
  struct proc_stat stat;
  if (!proc_read_schedule(thread->tid, &schedule))
    return;
  const int64_t lacking_ns =
      schedule.cpu_ns - thread->settled_ns - peek_claimed_ns(thread) - targets->period_ns;
  if (lacking_ns < targets->period_ns || !proc_read_stat(thread->tid, &stat))
    return;
  const int64_t weight_ns =
      MIN(lacking_ns, stat.system_ns + SYSTEM_TIME_STEP_NS - thread->settled_system_ns);
  if (weight_ns > 0 && stat.system_ns > 0)
    kernel_time_send(targets, target, thread, weight_ns, NULL, 0);
}

void kernel_time_settle(struct targets *targets, struct target *target) {
  const int64_t lacking_ns =
      target->status.cpu_ns - target->status.from_cpu_ns - target->covered_ns;
  if (target->is_left || lacking_ns < target->unsettled_ns + 2 * targets->period_ns)
    return;
  for (size_t i = 0; i < target->threads.count; i++)
    settle_thread(targets, target, target->threads.items[i].item);
  target->unsettled_ns = target->status.cpu_ns - target->status.from_cpu_ns - target->covered_ns;
}
