/* The calls for stack dumps. */
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "entry/api/handle.h"
#include "process/profiler.h"
#include "recording/finish.h"
#include "report/thread_dump.h"

#include <errno.h>

static int take_profile(unsigned flags, unsigned limit_ms, const void *caller, struct profile **out,
                        struct error *error) {
  if ((flags & ~(CPUPROF_ONLY_THIS_THREAD | CPUPROF_NO_DWARF)) != 0)
    return error_set(error, EINVAL,
                     "a dump's flags are CPUPROF_ONLY_THIS_THREAD and CPUPROF_NO_DWARF, not %u",
                     flags);
  const struct feed feed = {
      .kind = KIND_THREADS,
      .flags = flags,
      .caller = caller,
      .deadline_ns = limit_ms != 0 ? clock_read_ns(CLOCK_MONOTONIC) + limit_ms * NS_PER_MS : 0};
  struct draft draft = {0};
  const int result = recording_take_once(feed, &draft, error);
  *out = draft_finish(&draft);
  return result;
}

static int take_text(unsigned flags, unsigned limit_ms, const void *caller, struct buffer *out,
                     struct error *error) {
  struct profile *profile = NULL;
  int result = take_profile(flags, limit_ms, caller, &profile, error);
  if (result == 0)
    result = thread_dump_write(profile, out, error);
  profile_free(profile);
  return result;
}

static int end_call(struct call *call, int result) {
  return result == -ETIMEDOUT ? call_end_fixed(call, ETIMEDOUT, RECORDING_TIMED_OUT)
                              : call_end(call, result);
}

EXPORT int cpuprof_dump(unsigned flags, unsigned limit_ms, cpuprof_profile **out) {
  if (out == NULL)
    return call_refuse(EINVAL, "cpuprof_dump needs `out`, not NULL");
  struct call call;
  struct profile *profile = NULL;
  call_begin(&call);
  int result = take_profile(flags, limit_ms, __builtin_return_address(0), &profile, &call.error);
  /* The handle comes last, as a thread that is stuck in fork holds the heap. */
  cpuprof_profile *handle = result == 0 ? memory_alloc(sizeof *handle) : NULL;
  if (handle != NULL) {
    handle->data = profile;
    *out = handle;
  } else if (result == 0) {
    profile_free(profile);
    result = error_no_memory(&call.error);
  }
  return end_call(&call, result);
}

EXPORT int cpuprof_dump_to_file(unsigned flags, unsigned limit_ms, const char *path) {
  if (path == NULL)
    return call_refuse(EINVAL, "cpuprof_dump_to_file needs a path, not NULL");
  struct call call;
  struct buffer whole = {0};
  call_begin(&call);
  int result = take_text(flags, limit_ms, __builtin_return_address(0), &whole, &call.error);
  if (result == 0)
    result = file_write(path, whole.data, whole.size, &call.error);
  buffer_free(&whole);
  return end_call(&call, result);
}

EXPORT int cpuprof_dump_to_buffer(unsigned flags, unsigned limit_ms, char *text, size_t size,
                                  size_t *needed) {
  if (text == NULL && size > 0)
    return call_refuse(EINVAL, "cpuprof_dump_to_buffer needs a buffer, not NULL");
  struct call call;
  struct buffer whole = {0};
  call_begin(&call);
  int result = take_text(flags, limit_ms, __builtin_return_address(0), &whole, &call.error);
  if (result == 0) {
    buffer_putc(&whole, '\0');
    result = call_give_text(&whole, "dump", text, size, needed, &call.error);
  }
  buffer_free(&whole);
  return end_call(&call, result);
}

EXPORT int cpuprof_dump_prepare(void) {
  struct call call;
  call_begin(&call);
  return call_end(&call, profiler_hold_for_good(&call.error));
}
