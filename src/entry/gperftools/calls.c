#include "entry/gperftools/calls.h"

#include "base/bulky.h"
#include "entry/api/call.h"
#include "entry/gperftools/file.h"
#include "entry/gperftools/stack.h"
#include "entry/gperftools/state.h"
#include "entry/variables/cpu_file.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "process/warning.h"
#include "recording/ending.h"
#include "recording/finish.h"

#include <dlfcn.h>
#include <errno.h>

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
  gperftools_state_update_counter();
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
  gperftools_state_update_counter();
  if (recording != NULL)
    recording_save(recording, *(enum occasion *)occasion,
                   *(enum occasion *)occasion == OCCASION_LAST);
}

static void stop(void) { call_if_on(save_on_collector, &(enum occasion){OCCASION_LAST}); }
static void flush(void) { call_if_on(save_on_collector, &(enum occasion){OCCASION_FLUSH}); }

static void get_state_on_collector(void *state) { gperftools_state_fill(state); }

static void get_state(struct ProfilerState *state) {
  call_if_on(get_state_on_collector, state);
  gperftools_state_add_counter(state);
}

static int get_stack(void **addresses, int max_depth, int skip_count, const void *ucontext,
                     const void *caller) {
  return gperftools_stack_get(
      &(struct gperftools_stack_request){addresses, NULL, max_depth, skip_count, ucontext, caller});
}

void gperftools_attach(void) {
  static const struct gperftools_hooks hooks = {start, stop, flush, is_on, get_state, get_stack};
  struct gperftools_link *link = dlsym(RTLD_DEFAULT, GPERFTOOLS_LINK_NAME);
  struct gperftools_stack_link *stack_link =
      link != NULL ? dlsym(RTLD_DEFAULT, GPERFTOOLS_STACK_LINK_NAME) : NULL;
  dlerror(); /* the host must not find a failed look-up of ours there */
  gperftools_library = link;
  if (link != NULL)
    link->hooks = &hooks;
  if (stack_link != NULL)
    stack_link->get = gperftools_stack_get;
}
