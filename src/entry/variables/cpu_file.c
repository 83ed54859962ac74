#include "entry/variables/cpu_file.h"

#include "base/bulky.h"
#include "entry/gperftools/file.h"
#include "entry/gperftools/path.h"
#include "entry/variables/switch.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "process/settings.h"
#include "process/warning.h"
#include "recording/ending.h"
#include "recording/finish.h"
#include "source/sampling.h"

#include <errno.h>

static _Atomic bool is_on; /* its address is also the recording's owner */

struct session_options cpu_file_options(void) {
  const int64_t rate = settings.rates[KIND_CPU];
  return (struct session_options){.freq = rate > 0 ? (int)rate : 0,
                                  .merge_threads = settings.merge_threads,
                                  .last_ns = settings.last_ns,
                                  .slower_than_ns = settings.slower_than_ns};
}

bool cpu_file_is_on(void) { return atomic_load_explicit(&is_on, memory_order_relaxed); }

struct recording *cpu_file_recording(void) { return recording_find(&is_on, NULL); }

int cpu_file_open(struct destination *destination, struct session_options options,
                  struct recording **out, struct error *error) {
  *out = NULL;
  if (cpu_file_is_on())
    return error_set(error, EALREADY, "a profile is already running");
  const struct file_manners manners = gperftools_file_manners(destination);
  const struct recording plan = {.owner = &is_on,
                                 .is_running = &is_on,
                                 .schedule = SCHEDULE_CHECKPOINTS,
                                 .sinks = file_sink_create(destination, manners),
                                 .feeds = {sampling_feed(options)},
                                 .feed_count = 1};
  if (plan.sinks != NULL && options.last_ns != 0) /* what is old must leave the file */
    plan.sinks->appends = false;
  const int result =
      plan.sinks != NULL ? recording_open(&plan, out, error) : error_no_memory(error);
  return result == 0 && finish_is_wanted(*out, OCCASION_FLUSH)
             ? finish_to_sinks(*out, OCCASION_FLUSH, false, error)
             : result;
}

void cpu_file_open_or_warn(struct destination *destination) {
  static bool has_warned; /* the switch may open it many times */
  struct error error;
  struct recording *recording;
  const int result = cpu_file_open(destination, cpu_file_options(), &recording, &error);
  if (result < 0 && !has_warned)
    warn_user(&error);
  has_warned |= result < 0;
  if (recording != NULL)
    recording->has_warned = has_warned;
}

static void open_at_load(void *destination) { cpu_file_open_or_warn(destination); }

int cpu_file_start_from_settings(struct error *error) {
  static struct destination destination BULKY;
  if (settings.paths[KIND_CPU] == NULL && settings.gperftools_path == NULL)
    return 0;
  int result = gperftools_path_resolve(&destination, error);
  if (result == 0 && !destination.is_first && settings.switch_signal == 0 &&
      settings.clock != CPUPROF_CLOCK_WALL && !profiler_wants_collector())
    profiler_spare_tasks();
  if (result == 0)
    result = ending_watch(error);
  if (result == 0 && !switch_install(&destination))
    collector_call(open_at_load, &destination);
  return result;
}
