#include "entry/gperftools/calls.h"

#include "base/bulky.h"
#include "base/clock.h"
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/gperftools/file.h"
#include "entry/variables/cpu_file.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "process/warning.h"
#include "recording/ending.h"
#include "recording/finish.h"
#include "source/host/here.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

struct start_request {
  const char *path;
  struct ProfilerOptions options;
  struct error *error;
  int result;
};

static void start_on_collector(void *argument) {
  static struct destination destination BULKY;
  struct start_request *request = argument;
  struct recording *recording = NULL;
  struct session_options options = cpu_file_options();
  options.filter = request->options.filter_in_thread;
  options.filter_argument = request->options.filter_in_thread_arg;
  request->result =
      destination_init(&destination, "the profile's name", request->path, request->error)
          ?: cpu_file_open(&destination, options, &recording, request->error);
  if (request->result == 0)
    file_sink_set_name(recording->sinks, request->path);
  else if (recording != NULL)
    recording_close(recording);
}

static bool start(const char *path, const struct ProfilerOptions *options) {
  struct call call;
  call_begin(&call);
  struct start_request request = {.path = path, .error = &call.error};
  if (options != NULL)
    request.options = *options;
  request.result = path == NULL || path[0] == '\0'
                       ? error_set(&call.error, EINVAL, "ProfilerStart needs a path")
                       : ending_watch(&call.error);
  if (request.result == 0)
    collector_call(start_on_collector, &request);
  /* Warn on stderr, because ProfilerStart returns only 0 and the caller cannot ask why. */
  if (request.result < 0 && request.result != -EALREADY)
    warn_user(&call.error);
  return call_end(&call, request.result) == 0;
}

static bool is_on(void) { return cpu_file_is_on() && profiler_owns_process(); }

static void call_if_on(void (*function)(void *argument), void *argument) {
  struct call call;
  call_begin(&call);
  if (is_on()) {
    collector_call(function, argument);
    if (!cpu_file_is_on())
      drafts_finish_queued(true);
  }
  call_end(&call, 0);
}

static void save_on_collector(void *occasion) {
  struct recording *recording = cpu_file_recording();
  if (recording != NULL)
    recording_save(recording, *(enum occasion *)occasion,
                   *(enum occasion *)occasion == OCCASION_LAST);
}

static void stop(void) { call_if_on(save_on_collector, &(enum occasion){OCCASION_LAST}); }
static void flush(void) { call_if_on(save_on_collector, &(enum occasion){OCCASION_FLUSH}); }

static void get_state_on_collector(void *argument) {
  struct ProfilerState *state = argument;
  const struct recording *recording = cpu_file_recording();
  if (recording == NULL)
    return;
  const struct session *session = recording->feeds[0].session;
  const int64_t count = gperftools_file_count(session_total_ns(session), session->period_ns);
  state->enabled = 1;
  state->start_time = session->profile->time_ns / NS_PER_S;
  state->samples_gathered = count < INT_MAX ? (int)count : INT_MAX;
  memccpy(state->profile_name, file_sink_name(recording->sinks), '\0',
          sizeof state->profile_name - 1);
}

static void get_state(struct ProfilerState *state) { call_if_on(get_state_on_collector, state); }

/* Copies the frames as real return addresses: a walk gives them less one, except the interrupted
 * PC. Frames in this library, as when we pass on a SIGPROF, are left out before `skip_count`. */
static int copy_frames(const struct walk_frame *frames, size_t depth, uintptr_t interrupted,
                       void **addresses, int max_depth, int skip_count) {
  int count = 0;
  for (size_t i = 0; i < depth && count < max_depth; i++) {
    const uintptr_t address = frame_address(frames[i].frame);
    const bool is_own_caller = frame_is_own(address, 0) && address != interrupted;
    if (!is_own_caller && skip_count-- <= 0)
      addresses[count++] = (void *)(address + (address != interrupted));
  }
  return count;
}

static int get_stack(void **addresses, int max_depth, int skip_count, const void *ucontext,
                     const void *caller) {
  const uintptr_t interrupted = ucontext != NULL ? machine_register(ucontext, MACHINE_PC) : 0;
  if (!profiler_owns_process() || !memory_is_usable_in_handler()) {
    const struct walk_frame known[] = {{.frame = machine_strip_signature((uintptr_t)caller) - 1},
                                       {.frame = interrupted}};
    return copy_frames(known, ucontext != NULL ? 2 : 1, interrupted, addresses, max_depth,
                       skip_count);
  }
  const int saved_errno = errno;
  struct here here;
  here_begin(&here, caller);
  const int count =
      copy_frames(here.frames, here.depth, interrupted, addresses, max_depth, skip_count);
  here_end(&here);
  errno = saved_errno;
  return count;
}

void gperftools_attach(void) {
  static const struct gperftools_hooks hooks = {start, stop, flush, is_on, get_state, get_stack};
  struct gperftools_link *link = dlsym(RTLD_DEFAULT, GPERFTOOLS_LINK_NAME);
  if (link == NULL) {
    dlerror(); /* the host must not find our failed look-up there */
    return;
  }
  gperftools_library = link;
  link->hooks = &hooks;
}
