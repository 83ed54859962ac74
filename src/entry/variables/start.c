/* The library's constructor, which starts what the environment asks for, and its destructor. */
#include "base/bulky.h"
#include "base/environment.h"
#include "base/export.h"
#include "base/sanitizer.h"
#include "entry/gperftools/calls.h"
#include "entry/gperftools/path.h"
#include "entry/http/server.h"
#include "entry/variables/cpu_file.h"
#include "entry/variables/lineage.h"
#include "process/collector.h"
#include "process/lifecycle.h"
#include "process/profiler.h"
#include "process/self.h"
#include "process/settings.h"
#include "process/warning.h"
#include "recording/ending.h"
#include "recording/push.h"
#include "recording/recording.h"
#include "sink/file/file.h"
#include "source/heap/deep_binding.h"
#include "source/tree/descendants.h"
#include "source/tree/join.h"
#include "unwind/file_tables.h"
#include "unwind/modules.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct window_options window_options(void) {
  struct window_options options = {settings.window_ns, cpu_file_options()};
  options.sampling.last_ns = 0;
  return options;
}

static int start_folder(struct error *error) {
  const struct retention_limits limits = {settings.keep_s, settings.keep_mb << 20};
  const struct window_options options = window_options();
  return settings.folder != NULL ? windows_add_folder(settings.folder, limits, &options, error) : 0;
}

static int start_push(struct error *error) {
  const struct window_options options = window_options();
  return settings.push.url != NULL ? push_start(&settings.push, &options, error) : 0;
}

/* The first process of a tree serves, through any exec, and its children do not. */
static int start_http(struct error *error) {
  if (settings.http_address == NULL ||
      !lineage_claim(SETTINGS_HTTP_VARIABLE, settings.http_address))
    return 0;
  const struct http_options options = {.address = settings.http_address,
                                       .token_file = settings.http_token_file,
                                       .is_open_to_all = settings.http_is_open_to_all,
                                       .follows_daemon = true};
  const int result = http_server_start(&options, error);
  if (result < 0)
    return result;
  if (descendants_entry() != NULL)
    lineage_put(descendants_entry());
  source_set_rate(KIND_THREADCREATE, 1, NULL); /* its route says so if this fails */
  ending_watch_signals();                      /* to remove the file of a unix socket */
  return 0;
}

static void open_counted_file(void *plan) {
  struct error error;
  struct recording *recording;
  if (recording_open(plan, &recording, &error) < 0)
    warn_user(&error);
  else
    recording_save(recording, OCCASION_FLUSH, false);
}

/* Without a file, a counting source starts if it always does, or if its rate is given. */
static int start_counting(enum kind kind, struct error *error) {
  static struct destination destination BULKY;
  const struct source *source = sources[kind];
  const char *path = settings.paths[kind];
  if (path == NULL &&
      ((!source->starts_by_itself && settings.rates[kind] <= 0) || source_check(kind, NULL) < 0))
    return 0;
  const uint64_t rate =
      settings.rates[kind] >= 0 ? (uint64_t)settings.rates[kind] : source->default_rate;
  int result =
      path != NULL ? lineage_resolve(kind_names[kind].path_variable, path, &destination, error) : 0;
  if (result == 0 && path != NULL && !destination.is_first && !profiler_wants_collector())
    profiler_spare_tasks();
  if (result == 0)
    result = source_set_rate(kind, rate, error);
  if (result < 0 || path == NULL || (result = ending_watch(error)) < 0)
    return result;
  struct recording plan = {.sinks = file_sink_create(&destination, (struct file_manners){0}),
                           .feeds = {{.kind = kind}},
                           .feed_count = 1};
  if (plan.sinks == NULL)
    return error_no_memory(error);
  collector_call(open_counted_file, &plan);
  return 0;
}

/* CPU time is sampled from here on. This needs nothing of any library but libc. */
static void start_sampling_once(void) {
  static bool has_begun;
  struct error error;
  if (has_begun)
    return;
  has_begun = true;
  const int64_t loaded_cpu_ns =
      environment_text(SETTINGS_CHANNEL_VARIABLE) != NULL ? join_cpu_ns() : 0;
  lifecycle_init();
  gperftools_attach();
  if (settings.channel != NULL && !collector_is_running())
    file_tables_prepare(settings.debug_folders);
  /* A program without libc is out of our wrappers' reach, and is sampled from outside. */
  if (module_main_has_libraries() && join_from_settings(loaded_cpu_ns))
    ending_watch_signals();
  if (cpu_file_start_from_settings(&error) < 0)
    warn_user(&error);
}

/* Each library's _init calls this hook of gprof's, if it is defined, before the library's
 * constructors. A preloaded library's own constructor comes after all of those. A sanitized build
 * cannot run so early, since its runtime is not yet ready. */
void __gmon_start__(void);
EXPORT void __gmon_start__(void) {
  if (!SANITIZED)
    deep_binding_mend(__builtin_return_address(0));
  if (SANITIZED || environ == NULL ||
      (environment_text(SETTINGS_CHANNEL_VARIABLE) == NULL &&
       environment_text("CPUPROFILE") == NULL &&
       environment_text(kind_names[KIND_CPU].path_variable) == NULL))
    return;
  const int saved_errno = errno;
  self.profiler_depth++;
  /* gperftools' constructor goes first, so that we see which file it has taken for CPUPROFILE. */
  if (environment_text("CPUPROFILE") == NULL || !gperftools_is_loaded())
    start_sampling_once();
  self.profiler_depth--;
  errno = saved_errno;
}

__attribute__((constructor)) static void on_load(void) {
  static int (*const starts[])(struct error *) = {start_http, start_folder, start_push};
  const int saved_errno = errno;
  struct error error;
  self.profiler_depth++;
  start_sampling_once();
  profiler_keep_sparing(true);
  for (enum kind kind = 0; kind < KIND_COUNT; kind++)
    if (sources[kind]->sites != NULL && start_counting(kind, &error) < 0)
      warn_user(&error);
  profiler_keep_sparing(false);
  for (size_t i = 0; i < COUNT_OF(starts); i++)
    if (starts[i](&error) < 0)
      warn_user(&error);
  self.profiler_depth--;
  errno = saved_errno;
}

static void at_last(int status, void *unused) {
  (void)status, (void)unused;
  lifecycle_run(ON_EXIT);
}

/* An exit handler that is registered this late runs after the destructors of all libraries. */
__attribute__((destructor)) static void on_unload(void) {
  self.profiler_depth++;
  const bool is_put_off = profiler_is_held_here() && on_exit(at_last, NULL) == 0;
  self.profiler_depth--;
  if (!is_put_off)
    lifecycle_run(ON_EXIT);
}
