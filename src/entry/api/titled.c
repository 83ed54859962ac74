/* Titled profiles. */
#include "api/control.h"
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "recording/recording.h"

#include <errno.h>
#include <string.h>

enum { OPTIONS_FIRST_SIZE = 24 };

_Static_assert(sizeof(struct cpuprof_options) >= OPTIONS_FIRST_SIZE, "the options only grow");
_Static_assert((int)CPUPROF_CLOCK_WALL == (int)CLOCK_WALL, "the two lists of clocks agree");

static int read_options(const struct cpuprof_options *given, struct session_options *out,
                        struct error *error) {
  static const struct options_layout layout = {"cpuprof_options", OPTIONS_FIRST_SIZE,
                                               offsetof(struct cpuprof_options, reserved)};
  struct cpuprof_options known = {0};
  const int result = call_copy_options(given, &layout, &known, error);
  if (result < 0)
    return result;
  if (known.clock < CPUPROF_CLOCK_DEFAULT || known.clock > CPUPROF_CLOCK_WALL)
    return error_set(error, EINVAL, "there is no clock %d: use one of enum cpuprof_clock",
                     known.clock);
  out->freq = known.freq;
  out->merge_threads = known.merge_threads != 0;
  out->clock = (enum session_clock)known.clock;
  return 0;
}

static struct titled_session *find(const char *title) {
  for (size_t i = 0; i < control.titled.count; i++)
    if (strcmp(control.titled.running[i].title, title) == 0)
      return &control.titled.running[i];
  return NULL;
}

static int add(const struct session_options *options, struct error *error) {
  if (control.titled.count == CPUPROF_MAX_SESSIONS)
    return error_set(error, ENOSPC, "%d titled profiles are running: stop one first",
                     CPUPROF_MAX_SESSIONS);
  const size_t size = strlen(options->title) + 1;
  struct titled_session added = {.title = memory_alloc(size)};
  if (added.title == NULL)
    return error_no_memory(error);
  memcpy(added.title, options->title, size);
  const int result = recording_start(options, &added.session, error);
  if (result == 0)
    control.titled.running[control.titled.count++] = added;
  else
    memory_free(added.title);
  return result;
}

static void forget(struct titled_session *entry) {
  memory_free(entry->title);
  const struct titled_session *last = &control.titled.running[--control.titled.count];
  memmove(entry, entry + 1, (size_t)(last - entry) * sizeof *entry);
}

static int start(const char *title, const struct cpuprof_options *given, struct error *error) {
  if (strnlen(title, CPUPROF_MAX_TITLE + 1) > CPUPROF_MAX_TITLE)
    return error_set(error, EINVAL, "the title is longer than %d bytes", CPUPROF_MAX_TITLE);
  struct session_options options = {.title = title};
  int result = given != NULL ? read_options(given, &options, error) : 0;
  if (result == 0)
    result = control_lock_to_start(&control.titled.lock, &options, error);
  if (result < 0)
    return result;
  result = find(title) != NULL ? 0 : add(&options, error);
  lock_release(&control.titled.lock);
  return result;
}

EXPORT int cpuprof_session_start(const char *title, const struct cpuprof_options *options) {
  struct call call;
  call_begin(&call);
  return call_end(&call, start(title != NULL ? title : "", options, &call.error));
}

static int take_locked(const char *title, bool stop, struct recording_draft *out,
                       struct error *error) {
  const bool means_last = title == NULL || title[0] == '\0';
  if (means_last && control.titled.count == 0)
    return error_set(error, ESRCH,
                     "no titled profile is running: call cpuprof_session_start first");
  struct titled_session *entry =
      means_last ? &control.titled.running[control.titled.count - 1] : find(title);
  if (entry == NULL)
    return error_set(
        error, ESRCH,
        "no running profile has the title \"%.200s\": call cpuprof_session_start first", title);
  if (!stop)
    return recording_snapshot(entry->session, out, error);
  const int result = recording_stop(entry->session, out, error);
  if (result == 0)
    forget(entry);
  return result;
}

static int take(const char *title, bool stop, cpuprof_profile **out) {
  struct call call;
  call_begin(&call);
  cpuprof_profile *handle = out != NULL ? handle_create() : NULL;
  if (out != NULL && handle == NULL)
    return call_end(&call, error_no_memory(&call.error));
  struct recording_draft draft = {0};
  control_lock(&control.titled.lock);
  const int result = take_locked(title, stop, handle != NULL ? &draft : NULL, &call.error);
  lock_release(&control.titled.lock);
  if (result == 0 && out != NULL) {
    handle->data = recording_finish(&draft);
    *out = handle;
  } else {
    cpuprof_profile_free(handle);
  }
  return call_end(&call, result);
}

EXPORT int cpuprof_session_snapshot(const char *title, cpuprof_profile **out) {
  if (out == NULL)
    return call_refuse(EINVAL, "cpuprof_session_snapshot needs `out`, not NULL");
  return take(title, false, out);
}

EXPORT int cpuprof_session_stop(const char *title, cpuprof_profile **out) {
  return take(title, true, out);
}
