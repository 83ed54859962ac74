#include "recording/schedule.h"

#include "base/clock.h"
#include "recording/finish.h"
#include "source/sampling.h"
#include "unwind/modules.h"

#include <sys/param.h>

/* Checkpoint every second, or every 1% of the run if that is longer. Start 10% early to allow for
 * the write. */
#define LEAST_INTERVAL_NS (900 * NS_PER_MS)
enum { RUN_PER_INTERVAL = 111 };
/* A young run has one whenever it has doubled, or an end that we do not see would lose all of it.
 * Every Go program ends that way, and has more. */
#define FIRST_INTERVAL_NS (200 * NS_PER_MS)
enum { GO_HASTE = 8 };
/* A format that must be rewritten whole can grow costly. The next checkpoint waits at least this
 * many times the CPU time that the last one took. */
enum { PATIENCE = 100 };

void schedule_begin(struct recording *recording) {
  recording->began_ns = clock_read_ns(CLOCK_MONOTONIC);
  recording->clean_at_ns = recording->not_before_ns = recording->began_ns;
  recording->due_ns = recording->clean_at_ns + recording->window_ns;
}

/* A failure is not reported: the next checkpoint tries again, and so does the last write. */
static void write_checkpoint(struct recording *recording, int64_t now_ns) {
  if (!finish_is_wanted(recording, OCCASION_SCHEDULE))
    return;
  const bool is_rewritten = !recording->sinks->appends;
  /* Naming is needed at the end anyway, so it does not count towards the cost. */
  if (is_rewritten && recording->sinks->detail != DETAIL_ADDRESSES)
    sampling_name_so_far(recording->feeds[0].session, NULL);
  const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  finish_to_sinks(recording, OCCASION_SCHEDULE, false, NULL);
  if (is_rewritten)
    recording->not_before_ns =
        now_ns + PATIENCE * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
}

static int64_t interval_after(int64_t run_ns) {
  const int64_t young_ns = MAX(run_ns, FIRST_INTERVAL_NS) / (module_main_is_go() ? GO_HASTE : 1);
  return MAX(run_ns / RUN_PER_INTERVAL, MIN(young_ns, LEAST_INTERVAL_NS));
}

static int64_t checkpoints_pass(struct recording *recording, int64_t now_ns) {
  const struct feed *feed = &recording->feeds[0];
  const int64_t interval_ns = interval_after(MAX(recording->clean_at_ns - recording->began_ns, 0));
  if (!feed_has_news(feed)) {
    recording->clean_at_ns = now_ns;
    return interval_ns;
  }
  const int64_t due_ns = MAX(recording->clean_at_ns + interval_ns, recording->not_before_ns);
  if (now_ns < due_ns)
    return due_ns - now_ns;
  write_checkpoint(recording, now_ns);
  recording->clean_at_ns = now_ns;
  return interval_ns;
}

static int64_t windows_pass(struct recording *recording, int64_t now_ns) {
  if (now_ns >= recording->due_ns) {
    recording->has_windows = true; /* so that even an empty one is wanted */
    recording_save(recording, OCCASION_SCHEDULE, false);
    now_ns = clock_read_ns(CLOCK_MONOTONIC);
    recording->due_ns += recording->window_ns;
    if (recording->due_ns <= now_ns) /* a stall is not made up for with a burst */
      recording->due_ns = now_ns + recording->window_ns;
  }
  return recording->due_ns - now_ns;
}

int64_t schedule_pass(struct recording *recording, int64_t now_ns) {
  const int64_t slice_ns = sampling_slice(&recording->feeds[0], now_ns);
  int64_t sleep_ns = INT64_MAX;
  if (recording->schedule == SCHEDULE_CHECKPOINTS)
    sleep_ns = checkpoints_pass(recording, now_ns);
  else if (recording->schedule == SCHEDULE_WINDOWS)
    sleep_ns = windows_pass(recording, now_ns);
  for (struct sink *sink = recording->sinks; sink != NULL; sink = sink->next) {
    const int64_t wanted_ns = sink->type->pass != NULL ? sink->type->pass(sink) : sleep_ns;
    sleep_ns = MIN(sleep_ns, wanted_ns);
  }
  return MIN(sleep_ns, slice_ns);
}
