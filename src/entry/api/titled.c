/* Titled profiles. */
#include "base/clock.h"
#include "entry/api/handle.h"
#include "recording/finish.h"
#include "source/sampling.h"

#include <errno.h>
#include <string.h>

enum { OPTIONS_FIRST_SIZE = 24 };
_Static_assert(sizeof(struct cpuprof_options) >= OPTIONS_FIRST_SIZE, "the options only grow");

static const char owner;

static int start(const char *title, const struct cpuprof_options *given, struct error *error) {
  static const struct options_layout layout = {"cpuprof_options", OPTIONS_FIRST_SIZE,
                                               offsetof(struct cpuprof_options, reserved_2)};
  struct cpuprof_options known = {0};
  if (strnlen(title, CPUPROF_MAX_TITLE + 1) > CPUPROF_MAX_TITLE)
    return error_set(error, EINVAL, "the title is longer than %d bytes", CPUPROF_MAX_TITLE);
  int result = call_copy_options(given, &layout, &known, error);
  if (result < 0)
    return result;
  if (known.reserved != 0)
    return error_set(error, E2BIG, "the options set `reserved`: leave it zero");
  const struct session_options options = {.freq = known.freq,
                                          .merge_threads = known.merge_threads != 0,
                                          .clock = (enum cpuprof_clock)known.clock,
                                          .title = title,
                                          .keeps_time = known.keep_time != 0,
                                          .last_ns = known.last_ms * NS_PER_MS,
                                          .slower_than_ns = known.slower_than_ms * NS_PER_MS};
  result = recording_start(&owner, CPUPROF_MAX_SESSIONS, sampling_feed(options), error);
  if (result == -ENOSPC)
    return error_set(error, ENOSPC, "%d titled profiles are running: stop one first",
                     CPUPROF_MAX_SESSIONS);
  return result == -EALREADY ? 0 : result;
}

EXPORT int cpuprof_session_start(const char *title, const struct cpuprof_options *options) {
  struct call call;
  call_begin(&call);
  return call_end(&call, start(title != NULL ? title : "", options, &call.error));
}

static int refuse_title(const char *title, struct error *error) {
  if (title == NULL)
    return error_set(error, ESRCH,
                     "no titled profile is running: call cpuprof_session_start first");
  return error_set(error, ESRCH,
                   "no running profile has the title \"%.200s\": call cpuprof_session_start first",
                   title);
}

static int take(const char *title, bool stops, unsigned flags, cpuprof_profile **out) {
  if (out == NULL && !stops)
    return call_refuse(EINVAL, "cpuprof_session_snapshot needs `out`, not NULL");
  if ((flags & ~CPUPROF_NO_DWARF) != 0)
    return call_refuse(EINVAL, "a titled profile's flags are 0 or CPUPROF_NO_DWARF");
  if (title != NULL && title[0] == '\0')
    title = NULL;
  struct call call;
  struct draft draft = {0};
  cpuprof_profile *handle;
  int result = handle_begin(&call, out, &handle);
  if (result == 0)
    result = (stops ? recording_stop : recording_snapshot)(
        &owner, title, flags, out != NULL ? &draft : NULL, &call.error);
  if (handle != NULL)
    handle->data = draft_finish(&draft);
  return handle_end(&call, result == -ESRCH ? refuse_title(title, &call.error) : result, handle,
                    out);
}

EXPORT int cpuprof_session_snapshot(const char *title, cpuprof_profile **out) {
  return take(title, false, 0, out);
}

EXPORT int cpuprof_session_snapshot_with(const char *title, unsigned flags, cpuprof_profile **out) {
  return take(title, false, flags, out);
}

EXPORT int cpuprof_session_stop(const char *title, cpuprof_profile **out) {
  return take(title, true, 0, out);
}

EXPORT int cpuprof_session_stop_with(const char *title, unsigned flags, cpuprof_profile **out) {
  return take(title, true, flags, out);
}
