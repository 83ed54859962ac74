/* The public calls for continuous profiles. */
#include "recording/windows.h"
#include "cpuprof/service.h"
#include "entry/api/call.h"
#include "process/settings.h"
#include "sink/folder/folder.h"

#include <errno.h>

static int64_t limit_of(uint32_t given, int64_t fallback) {
  if (given == CPUPROF_KEEP_ALL)
    return 0;
  return given != 0 ? given : fallback;
}

static int start(const char *folder, const struct cpuprof_windows_options *given,
                 struct error *error) {
  static const struct options_layout layout = {"cpuprof_windows_options", 32, sizeof *given};
  struct cpuprof_windows_options known = {0};
  if (folder == NULL || folder[0] == '\0')
    return error_set(error, EINVAL, "name a folder for the windows");
  const int result = call_copy_options(given, &layout, &known, error);
  if (result < 0)
    return result;
  if (known.window_ms * NS_PER_MS > SETTINGS_MAX_LENGTH_NS)
    return error_set(error, EINVAL, "a window of %u ms is longer than a day", known.window_ms);
  const struct window_options options = {.length_ns = known.window_ms * NS_PER_MS,
                                         .sampling = {.freq = known.freq,
                                                      .merge_threads = known.merge_threads != 0,
                                                      .clock = (enum cpuprof_clock)known.clock}};
  const struct retention_limits limits = {limit_of(known.keep_seconds, SETTINGS_KEEP_S),
                                          limit_of(known.keep_mb, SETTINGS_KEEP_MB) << 20};
  return windows_add_folder(folder, limits, &options, error);
}

EXPORT int cpuprof_windows_start(const char *folder,
                                 const struct cpuprof_windows_options *options) {
  struct call call;
  call_begin(&call);
  return call_end(&call, start(folder, options, &call.error));
}

EXPORT int cpuprof_windows_stop(void) {
  struct call call;
  call_begin(&call);
  return call_end(&call,
                  windows_remove_sink(&folder_sink_type)
                      ? 0
                      : error_set(&call.error, ESRCH, "no windows are being written to a folder"));
}
