/* cpuprof_set_rate and cpuprof_snapshot. */
#include "entry/api/handle.h"
#include "recording/finish.h"

#include <errno.h>

_Static_assert((int)CPUPROF_HEAP == KIND_HEAP && (int)CPUPROF_BLOCK == KIND_BLOCK &&
                   (int)CPUPROF_THREADCREATE == KIND_THREADCREATE &&
                   (int)CPUPROF_THREADS == KIND_THREADS && (int)CPUPROF_JEMALLOC == KIND_JEMALLOC &&
                   (int)CPUPROF_HOLDERS == KIND_HOLDERS,
               "the kinds are in the header's order");

enum {
  KNOWN_FLAGS =
      CPUPROF_ONLY_IN_USE | CPUPROF_ONLY_THIS_THREAD | CPUPROF_ONLY_CONTENTION | CPUPROF_NO_DWARF
};

static int check_kind(enum cpuprof_kind kind, struct error *error) {
  return (unsigned)kind <= CPUPROF_HOLDERS
             ? 0
             : error_set(error, EINVAL, "%d is not a member of enum cpuprof_kind", (int)kind);
}

EXPORT int cpuprof_set_rate(enum cpuprof_kind kind, uint64_t rate) {
  struct call call;
  call_begin(&call);
  return call_end(&call, check_kind(kind, &call.error)
                             ?: source_set_rate((enum kind)kind, rate, &call.error));
}

static int snapshot(enum cpuprof_kind kind, unsigned flags, cpuprof_profile **out,
                    const void *caller) {
  if (out == NULL || (flags & ~(unsigned)KNOWN_FLAGS) != 0)
    return call_refuse(EINVAL, out == NULL ? "a snapshot needs `out`, not NULL" : "unknown flags");
  struct call call;
  cpuprof_profile *handle;
  int result = handle_begin(&call, out, &handle) ?: check_kind(kind, &call.error);
  if (result == 0) {
    struct draft draft = {0};
    const struct feed feed = {.kind = (enum kind)kind, .flags = flags, .caller = caller};
    result = recording_take_once(feed, &draft, &call.error);
    handle->data = draft_finish(&draft);
  }
  return handle_end(&call, result, handle, out);
}

EXPORT int cpuprof_snapshot(enum cpuprof_kind kind, cpuprof_profile **out) {
  return snapshot(kind, 0, out, __builtin_return_address(0));
}

EXPORT int cpuprof_snapshot_with(enum cpuprof_kind kind, unsigned flags, cpuprof_profile **out) {
  return snapshot(kind, flags, out, __builtin_return_address(0));
}
