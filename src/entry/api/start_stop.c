/* The untitled profile of cpuprof_start, and cpuprof_profile_for. */
#include "base/clock.h"
#include "entry/api/handle.h"
#include "entry/api/unsaved.h"
#include "recording/finish.h"
#include "report/output.h"
#include "source/sampling.h"

#include <errno.h>
#include <stdatomic.h>

static const char owner;

/* Stopped, but its file could not be written. Only ever exchanged (acquire and release). */
static _Atomic(struct profile *) unsaved;

static struct profile *unsaved_exchange(struct profile *profile) {
  return atomic_exchange_explicit(&unsaved, profile, memory_order_acq_rel);
}

void unsaved_forget(void) { unsaved_exchange(NULL); }

static int start(const void *starter, int freq, int merge_threads, struct error *error) {
  const struct session_options options = {.freq = freq, .merge_threads = merge_threads != 0};
  return recording_start(starter, 1, sampling_feed(options), error);
}

EXPORT int cpuprof_start(int freq, int merge_threads) {
  struct call call;
  call_begin(&call);
  int result = start(&owner, freq, merge_threads, &call.error);
  if (result == 0)
    profile_free(unsaved_exchange(NULL));
  else if (result == -EALREADY)
    result = error_set(&call.error, EBUSY, "profiling is already started: call cpuprof_stop first");
  return call_end(&call, result);
}

/* Takes the running profile, or else the unsaved one. A NULL `out` discards it. */
static int stop(unsigned flags, struct profile **out, struct error *error) {
  struct draft draft = {0};
  const int result = recording_stop(&owner, NULL, flags, out != NULL ? &draft : NULL, error);
  if (result == -ESRCH && (draft.profile = unsaved_exchange(NULL)) == NULL)
    return error_set(error, ESRCH, "profiling is not started: call cpuprof_start first");
  if (result == 0) /* another thread may have left one since this profile started */
    profile_free(unsaved_exchange(NULL));
  if (out != NULL)
    *out = draft_finish(&draft);
  else
    profile_free(draft.profile);
  return result == -ESRCH ? 0 : result;
}

EXPORT int cpuprof_stop_to_file(const char *path) {
  struct call call;
  call_begin(&call);
  struct profile *profile = NULL;
  int result = stop(0, &profile, &call.error);
  if (result < 0)
    return call_end(&call, result);
  result = path != NULL ? output_save(profile, path, &call.error)
                        : error_set(&call.error, EINVAL, "the path is NULL");
  profile_free(result == 0 ? profile : unsaved_exchange(profile));
  return call_end(&call, result);
}

static int stop_to_handle(unsigned flags, cpuprof_profile **out) {
  if ((flags & ~CPUPROF_NO_DWARF) != 0)
    return call_refuse(EINVAL, "a stop's flags are 0 or CPUPROF_NO_DWARF");
  struct call call;
  cpuprof_profile *handle;
  int result = handle_begin(&call, out, &handle);
  if (result == 0)
    result = stop(flags, handle != NULL ? &handle->data : NULL, &call.error);
  return handle_end(&call, result, handle, out);
}

EXPORT int cpuprof_stop(cpuprof_profile **out) { return stop_to_handle(0, out); }

EXPORT int cpuprof_stop_with(unsigned flags, cpuprof_profile **out) {
  return stop_to_handle(flags, out);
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
  cpuprof_profile *handle;
  int result = handle_begin(&call, out, &handle);
  if (result == 0)
    result = start(handle, freq, merge_threads, &call.error);
  if (result == 0) {
    struct draft draft = {0};
    sleep_through_signals(ms);
    result = recording_stop(handle, NULL, 0, &draft, &call.error);
    handle->data = draft_finish(&draft);
    if (result < 0)
      recording_stop(handle, NULL, 0, NULL, NULL);
  }
  return handle_end(&call, result, handle, out);
}
