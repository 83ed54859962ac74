/* The untitled profile of cpuprof_start, and cpuprof_profile_for. */
#include "api/control.h"
#include "base/clock.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "recording/recording.h"
#include "report/output.h"

#include <errno.h>

static int start(const struct session_options *options, struct error *error) {
  int result = control_lock_to_start(&control.untitled.lock, options, error);
  if (result < 0)
    return result;
  result = control.untitled.running != NULL
               ? error_set(error, EBUSY, "profiling is already started: call cpuprof_stop first")
               : recording_start(options, &control.untitled.running, error);
  if (result == 0) {
    profile_free(control.untitled.unsaved);
    control.untitled.unsaved = NULL;
  }
  lock_release(&control.untitled.lock);
  return result;
}

EXPORT int cpuprof_start(int freq, int merge_threads) {
  struct call call;
  call_begin(&call);
  const struct session_options options = {.freq = freq, .merge_threads = merge_threads != 0};
  return call_end(&call, start(&options, &call.error));
}

/* Takes the running profile, or else the unsaved one. A NULL `out` discards it. */
static int stop_sampling(struct profile **out, struct error *error) {
  control_lock(&control.untitled.lock);
  struct recording_draft draft = {.profile = control.untitled.unsaved};
  control.untitled.unsaved = NULL;
  int result = 0;
  if (control.untitled.running != NULL)
    result = recording_stop(control.untitled.running, out != NULL ? &draft : NULL, error);
  else if (draft.profile == NULL)
    result = error_set(error, ESRCH, "profiling is not started: call cpuprof_start first");
  if (result == 0)
    control.untitled.running = NULL;
  lock_release(&control.untitled.lock);
  if (out != NULL)
    *out = recording_finish(&draft);
  else
    profile_free(draft.profile);
  return result;
}

/* A start in the meantime discards it, as one that came later would. */
static void keep_unsaved(struct profile *profile) {
  control_lock(&control.untitled.lock);
  if (control.untitled.running == NULL && control.untitled.unsaved == NULL)
    control.untitled.unsaved = profile;
  else
    profile_free(profile);
  lock_release(&control.untitled.lock);
}

EXPORT int cpuprof_stop_to_file(const char *path) {
  struct call call;
  call_begin(&call);
  struct profile *profile = NULL;
  int result = stop_sampling(&profile, &call.error);
  if (result < 0)
    return call_end(&call, result);
  result = path != NULL ? output_save(profile, path, &call.error)
                        : error_set(&call.error, EINVAL, "the path is NULL");
  if (result == 0)
    profile_free(profile);
  else
    keep_unsaved(profile);
  return call_end(&call, result);
}

EXPORT int cpuprof_stop(cpuprof_profile **out) {
  struct call call;
  call_begin(&call);
  cpuprof_profile *handle = out != NULL ? handle_create() : NULL;
  if (out != NULL && handle == NULL)
    return call_end(&call, error_no_memory(&call.error));
  const int result = stop_sampling(handle != NULL ? &handle->data : NULL, &call.error);
  if (result == 0 && handle != NULL)
    *out = handle;
  else
    cpuprof_profile_free(handle);
  return call_end(&call, result);
}

static void sleep_through_signals(unsigned ms) {
  const struct timespec until = clock_timespec(clock_read_ns(CLOCK_MONOTONIC) + ms * NS_PER_MS);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
    continue;
}

EXPORT int cpuprof_profile_for(unsigned ms, int freq, int merge_threads, cpuprof_profile **out) {
  if (out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_for needs `out`, not NULL");
  struct call call;
  call_begin(&call);
  const struct session_options options = {.freq = freq, .merge_threads = merge_threads != 0};
  struct session *session = NULL;
  cpuprof_profile *handle = handle_create();
  if (handle == NULL)
    return call_end(&call, error_no_memory(&call.error));
  int result = recording_start(&options, &session, &call.error);
  if (result == 0) {
    sleep_through_signals(ms);
    struct recording_draft draft = {0};
    result = recording_stop(session, &draft, &call.error);
    handle->data = recording_finish(&draft);
    if (result < 0)
      recording_stop(session, NULL, NULL);
  }
  if (result == 0)
    *out = handle;
  else
    cpuprof_profile_free(handle);
  return call_end(&call, result);
}
