/* cpuprof_set_rate and cpuprof_snapshot, which pass each kind on to its own code. */
#include "entry/api/kinds.h"

#include "api/probes.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "entry/api/jemalloc.h"
#include "entry/api/stack_dump.h"

#include <errno.h>

_Static_assert((int)CPUPROF_HEAP == PROBE_HEAP && (int)CPUPROF_BLOCK == PROBE_BLOCK &&
                   (int)CPUPROF_THREADCREATE == PROBE_THREADCREATE,
               "the probes are in the header's order");
_Static_assert(CPUPROF_ONLY_IN_USE == PROBE_ONLY_IN_USE &&
                   CPUPROF_ONLY_CONTENTION == PROBE_ONLY_CONTENTION,
               "the probes take the header's flags");

enum { KNOWN_FLAGS = CPUPROF_ONLY_IN_USE | CPUPROF_ONLY_THIS_THREAD | CPUPROF_ONLY_CONTENTION };

static int refuse_kind(enum cpuprof_kind kind, struct error *error) {
  return error_set(error, EINVAL, "%d is not a member of enum cpuprof_kind", (int)kind);
}

static int set_rate(enum cpuprof_kind kind, uint64_t rate, struct error *error) {
  if (kind == CPUPROF_THREADS)
    return error_set(error, EINVAL, "a stack dump has no rate: just take a snapshot");
  if (kind == CPUPROF_JEMALLOC)
    return jemalloc_set_rate(rate, error);
  return (unsigned)kind < PROBE_KINDS ? probes_set_rate((enum probe_kind)kind, rate, error)
                                      : refuse_kind(kind, error);
}

EXPORT int cpuprof_set_rate(enum cpuprof_kind kind, uint64_t rate) {
  struct call call;
  call_begin(&call);
  return call_end(&call, set_rate(kind, rate, &call.error));
}

int kinds_snapshot(enum cpuprof_kind kind, unsigned flags, const void *caller, struct profile **out,
                   struct error *error) {
  struct recording_draft draft = {NULL, NULL};
  int result;
  if (kind == CPUPROF_THREADS)
    result = stack_dump_snapshot((flags & CPUPROF_ONLY_THIS_THREAD) != 0, caller, &draft, error);
  else if (kind == CPUPROF_JEMALLOC)
    result = jemalloc_snapshot((flags & CPUPROF_ONLY_IN_USE) != 0, &draft, error);
  else if ((unsigned)kind < PROBE_KINDS)
    result = probes_snapshot((enum probe_kind)kind, flags, &draft, error);
  else
    result = refuse_kind(kind, error);
  *out = recording_finish(&draft);
  return result;
}

static int snapshot(enum cpuprof_kind kind, unsigned flags, cpuprof_profile **out,
                    const void *caller) {
  if (out == NULL || (flags & ~(unsigned)KNOWN_FLAGS) != 0)
    return call_refuse(EINVAL, out == NULL ? "a snapshot needs `out`, not NULL" : "unknown flags");
  struct call call;
  call_begin(&call);
  cpuprof_profile *handle = handle_create();
  const int result = handle != NULL
                         ? kinds_snapshot(kind, flags, caller, &handle->data, &call.error)
                         : error_no_memory(&call.error);
  if (result == 0)
    *out = handle;
  else
    cpuprof_profile_free(handle);
  return call_end(&call, result);
}

EXPORT int cpuprof_snapshot(enum cpuprof_kind kind, cpuprof_profile **out) {
  return snapshot(kind, 0, out, __builtin_return_address(0));
}

EXPORT int cpuprof_snapshot_with(enum cpuprof_kind kind, unsigned flags, cpuprof_profile **out) {
  return snapshot(kind, flags, out, __builtin_return_address(0));
}
