/* The public calls for pushing. */
#include "recording/push.h"
#include "cpuprof/service.h"
#include "entry/api/call.h"
#include "sink/pyroscope/client.h"

#include <errno.h>

static int start(const char *url, const struct cpuprof_push_options *given, struct error *error) {
  static const struct options_layout layout = {"cpuprof_push_options", 64, sizeof *given};
  struct cpuprof_push_options known = {0};
  const int result = call_copy_options(given, &layout, &known, error);
  if (result < 0)
    return result;
  if (known.window_ms * NS_PER_MS >= CLIENT_AGE_MAX_NS)
    return error_set(error, EINVAL, "a window of %u ms would be too old to push when it ends",
                     known.window_ms);
  const struct target_options target = {.url = url,
                                        .service = known.service,
                                        .labels = known.labels,
                                        .tenant = known.tenant,
                                        .token_file = known.token_file,
                                        .basic_file = known.basic_file,
                                        .ca_file = known.ca_file};
  const struct window_options windows = {.length_ns = known.window_ms * NS_PER_MS,
                                         .sampling = {.freq = known.freq}};
  return push_start(&target, &windows, error);
}

EXPORT int cpuprof_push_start(const char *url, const struct cpuprof_push_options *options) {
  struct call call;
  call_begin(&call);
  return call_end(&call, start(url, options, &call.error));
}

EXPORT int cpuprof_push_stop(void) {
  struct call call;
  call_begin(&call);
  return call_end(&call, push_stop(&call.error));
}
