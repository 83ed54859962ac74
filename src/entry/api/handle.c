#include "entry/api/handle.h"

#include "base/memory.h"
#include "entry/api/call.h"
#include "format/load.h"
#include "report/output.h"

#include <errno.h>

cpuprof_profile *handle_create(void) { return memory_alloc(sizeof(cpuprof_profile)); }

/* Threads that race each build one, and the first to publish it (release, acquire) wins. */
int handle_view(const cpuprof_profile *profile, enum handle_view view, view_builder *build,
                const void **out) {
  _Atomic(void *) *slot = &((cpuprof_profile *)profile)->views[view];
  void *existing = atomic_load_explicit(slot, memory_order_acquire);
  *out = existing;
  if (existing != NULL)
    return 0;
  struct call call;
  call_begin(&call);
  void *built = NULL;
  const int result = build(profile->data, view, &built, &call.error);
  if (result == 0 && !atomic_compare_exchange_strong_explicit(
                         slot, &existing, built, memory_order_acq_rel, memory_order_acquire)) {
    memory_free(built);
    built = existing;
  }
  *out = built;
  return call_end(&call, result);
}

EXPORT int cpuprof_profile_load(const char *path, cpuprof_profile **out) {
  if (path == NULL || out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_load needs a path and `out`, not NULL");
  struct call call;
  call_begin(&call);
  cpuprof_profile *handle = handle_create();
  const int result =
      handle != NULL ? load_file(path, &handle->data, &call.error) : error_no_memory(&call.error);
  if (result == 0)
    *out = handle;
  else
    cpuprof_profile_free(handle);
  return call_end(&call, result);
}

EXPORT int cpuprof_profile_save(const cpuprof_profile *profile, const char *path) {
  if (profile == NULL || path == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_save needs a profile and a path, not NULL");
  struct call call;
  call_begin(&call);
  return call_end(&call, output_save(profile->data, path, &call.error));
}

EXPORT void cpuprof_profile_free(cpuprof_profile *profile) {
  if (profile == NULL)
    return;
  for (int view = 0; view < VIEW_COUNT; view++)
    memory_free(atomic_load_explicit(&profile->views[view], memory_order_acquire));
  profile_free(profile->data);
  memory_free(profile);
}
