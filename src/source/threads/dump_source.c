/* The stack dump, as a source. The thread that asks drives it: it posts each step to the collector,
 * and waits between them. Half of its time is for reaching the threads. */
#include "base/clock.h"
#include "base/memory.h"
#include "process/collector.h"
#include "process/self.h"
#include "source/host/here.h"
#include "source/source.h"
#include "source/threads/dump_profile.h"

#include <errno.h>
#include <sys/param.h>

#define FIRST_PAUSE_NS (100 * NS_PER_US)
#define LONGEST_PAUSE_NS (10 * NS_PER_MS)

struct gathering {
  struct dump dump;
  int tid; /* of the caller, whose stack follows, or 0 */
  struct walked_stack stack;
  int64_t until_ns;
  bool only_caller;
  /* Each step sets these for the caller, as answers may change `dump` between steps. */
  bool has_more, is_done;
  uint64_t frames[WALK_MAX_DEPTH];
};

static int64_t time_left_ns(int64_t deadline_ns) {
  return deadline_ns - clock_read_ns(CLOCK_MONOTONIC);
}

static void walk_caller(struct gathering *gathering, const void *caller) {
  struct here here;
  here_begin(&here, caller);
  here_add_python(&here);
  for (size_t i = 0; i < here.depth; i++)
    gathering->frames[i] = here.frames[i].frame;
  gathering->stack = (struct walked_stack){gathering->frames, here.depth, here.is_truncated};
  gathering->tid = machine_tid();
  here_end(&here);
}

static void begin(void *argument) {
  struct gathering *gathering = argument;
  dump_begin(&gathering->dump, gathering->tid, &gathering->stack, gathering->only_caller);
  gathering->has_more = true;
  gathering->is_done = gathering->dump.unsettled == 0 || gathering->dump.lacks_memory;
}

static void step(void *argument) {
  struct gathering *gathering = argument;
  gathering->has_more = dump_step(&gathering->dump, gathering->until_ns);
  gathering->is_done = gathering->dump.unsettled == 0;
}

static int gather(struct feed *feed, struct error *error) {
  struct gathering *gathering = feed->gathered = memory_alloc(sizeof *gathering);
  if (gathering == NULL)
    return error_no_memory(error);
  gathering->only_caller = (feed->flags & CPUPROF_ONLY_THIS_THREAD) != 0;
  gathering->until_ns = feed->deadline_ns - time_left_ns(feed->deadline_ns) / 2;
  if (feed->caller != NULL)
    walk_caller(gathering, feed->caller);
  if (!collector_call_within(begin, gathering, time_left_ns(feed->deadline_ns)))
    return -ETIMEDOUT;
  for (int64_t pause_ns = FIRST_PAUSE_NS;
       !gathering->is_done && time_left_ns(gathering->until_ns) > 0;) {
    if (!gathering->has_more) {
      const struct timespec pause =
          clock_timespec(MIN(pause_ns, time_left_ns(gathering->until_ns)));
      machine_syscall(SYS_nanosleep, (long)&pause, 0, 0, 0);
      pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS);
    }
    if (!collector_call_within(step, gathering, time_left_ns(feed->deadline_ns)))
      return -ETIMEDOUT;
  }
  return 0;
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  (void)reading;
  const struct gathering *gathering = feed->gathered;
  return dump_profile_make(&gathering->dump, out, error);
}

static void close_feed(struct feed *feed) {
  struct gathering *gathering = feed->gathered;
  if (gathering != NULL)
    dump_end(&gathering->dump);
  memory_free(gathering);
}

const struct source dump_source = {.gather = gather, .read = read_feed, .close = close_feed};
