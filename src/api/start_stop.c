/* The untitled profile of cpuprof_start, and cpuprof_profile_for. */
#include "api/call.h"
#include "api/handle.h"
#include "api/output.h"
#include "api/recording.h"
#include "base/clock.h"
#include "base/lock.h"
#include "sampler/sampler.h"
#include "unwind/unwinder.h"

#include <errno.h>
#include <pthread.h>

_Static_assert(CPUPROF_MAX_FREQ == SESSION_MAX_FREQ &&
                   CPUPROF_DEFAULT_FREQ == SESSION_DEFAULT_FREQ &&
                   CPUPROF_MAX_DEPTH == WALK_MAX_DEPTH,
               "the header states the engine's limits");

static struct untitled {
  struct lock lock;
  struct session *running;
  struct profile *unsaved; /* stopped, but its file could not be written */
} untitled;

/* A child starts idle. What the parent had is left alone, as another thread may be changing it. */
static void forget_in_child(void) { untitled = (struct untitled){.running = NULL}; }

static void register_for_fork(void) { pthread_atfork(NULL, NULL, forget_in_child); }

static void lock_untitled(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_for_fork);
  lock_acquire(&untitled.lock);
}

static int start(const struct session_options *options, struct error *error) {
  /* The loader's lock comes first: a constructor that holds it may be calling us. */
  sampler_init();
  int result = session_check_options(options, error);
  if (result == 0)
    result = unwinder_load(error);
  if (result < 0)
    return result;
  lock_untitled();
  result = untitled.running != NULL
               ? error_set(error, EBUSY, "profiling is already started: call cpuprof_stop first")
               : recording_start(options, &untitled.running, error);
  if (result == 0) {
    profile_free(untitled.unsaved);
    untitled.unsaved = NULL;
  }
  lock_release(&untitled.lock);
  return result;
}

EXPORT int cpuprof_start(int freq, int merge_threads) {
  struct call call;
  call_begin(&call);
  const struct session_options options = {.freq = freq, .merge_threads = merge_threads != 0};
  return call_end(&call, start(&options, &call.error));
}

/* Leaves the profile in `unsaved`, unless it is to be discarded. */
static int stop_sampling(bool keep, struct error *error) {
  if (untitled.running == NULL)
    return untitled.unsaved != NULL
               ? 0
               : error_set(error, ESRCH, "profiling is not started: call cpuprof_start first");
  const int result = recording_stop(untitled.running, keep ? &untitled.unsaved : NULL, error);
  if (result == 0)
    untitled.running = NULL;
  return result;
}

EXPORT int cpuprof_stop_to_file(const char *path) {
  struct call call;
  call_begin(&call);
  lock_untitled();
  int result = stop_sampling(true, &call.error);
  if (result == 0)
    result = path != NULL ? output_save(untitled.unsaved, path, &call.error)
                          : error_set(&call.error, EINVAL, "the path is NULL");
  if (result == 0) {
    profile_free(untitled.unsaved);
    untitled.unsaved = NULL;
  }
  lock_release(&untitled.lock);
  return call_end(&call, result);
}

EXPORT int cpuprof_stop(cpuprof_profile **out) {
  struct call call;
  call_begin(&call);
  cpuprof_profile *handle = out != NULL ? handle_create() : NULL;
  if (out != NULL && handle == NULL)
    return call_end(&call, error_no_memory(&call.error));
  lock_untitled();
  const int result = stop_sampling(out != NULL, &call.error);
  if (result == 0 && handle != NULL) {
    handle->data = untitled.unsaved;
    *out = handle;
  } else {
    cpuprof_profile_free(handle);
    profile_free(untitled.unsaved);
  }
  untitled.unsaved = NULL;
  lock_release(&untitled.lock);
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
  int result = handle != NULL ? recording_start(&options, &session, &call.error)
                              : error_no_memory(&call.error);
  if (result == 0) {
    sleep_through_signals(ms);
    result = recording_stop(session, &handle->data, &call.error);
    if (result < 0)
      recording_stop(session, NULL, NULL);
  }
  if (result == 0)
    *out = handle;
  else
    cpuprof_profile_free(handle);
  return call_end(&call, result);
}
