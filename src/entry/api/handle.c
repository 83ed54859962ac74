#include "entry/api/handle.h"

#include "base/memory.h"
#include "entry/api/call.h"
#include "format/load.h"
#include "profile/merge.h"
#include "report/output.h"

#include <errno.h>
#include <stdio.h>

int handle_begin(struct call *call, cpuprof_profile **out, cpuprof_profile **handle) {
  call_begin(call);
  *handle = out != NULL ? memory_alloc(sizeof **handle) : NULL;
  if (out == NULL || *handle != NULL)
    return 0;
  error_no_memory(&call->error);
  return -ENOMEM;
}

int handle_end(struct call *call, int result, cpuprof_profile *handle, cpuprof_profile **out) {
  if (result == 0 && out != NULL)
    *out = handle;
  else
    cpuprof_profile_free(handle);
  return call_end(call, result);
}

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
  cpuprof_profile *handle;
  const int result =
      handle_begin(&call, out, &handle) ?: load_file(path, &handle->data, &call.error);
  return handle_end(&call, result, handle, out);
}

static int copy_with_type(const struct profile *data, const char *type, struct profile **out,
                          struct error *error) {
  const int index = profile_find_type(data, type, NULL);
  if (index < 0) {
    struct buffer types = {0};
    profile_list_types(data, &types);
    error_set(error, ENOENT, "the profile has no sample type \"%.100s\": it has %s", type,
              types.failed ? "others" : (const char *)types.data);
    buffer_free(&types);
    return -ENOENT;
  }
  *out = profile_copy(data);
  if (*out == NULL)
    return error_no_memory(error);
  (*out)->default_type = (uint32_t)index;
  return 0;
}

EXPORT int cpuprof_profile_select_type(const cpuprof_profile *profile, const char *type,
                                       cpuprof_profile **out) {
  if (profile == NULL || type == NULL || out == NULL)
    return call_refuse(EINVAL, "selecting a type needs a profile, a type and `out`, not NULL");
  struct call call;
  cpuprof_profile *handle;
  const int result = handle_begin(&call, out, &handle)
                         ?: copy_with_type(profile->data, type, &handle->data, &call.error);
  return handle_end(&call, result, handle, out);
}

EXPORT int cpuprof_profile_save(const cpuprof_profile *profile, const char *path) {
  if (profile == NULL || path == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_save needs a profile and a path, not NULL");
  struct call call;
  call_begin(&call);
  return call_end(&call, output_save(profile->data, path, &call.error));
}

static int encode(const struct profile *data, const char *format, struct buffer *out,
                  struct error *error) {
  char name[32];
  if (snprintf(name, sizeof name, "a.%s", format + (format[0] == '.')) >= (int)sizeof name ||
      format_extension(name) != name + 1)
    return error_set(error, EINVAL,
                     "there is no format \"%.100s\": give an extension that cpuprof_profile_save "
                     "knows, such as .prof or .folded",
                     format);
  const int result = output_encode(data, format_of_path(name), out, error);
  buffer_putc(out, '\0');
  return result == 0 && out->failed ? error_no_memory(error) : result;
}

EXPORT int cpuprof_profile_encode(const cpuprof_profile *profile, const char *format, void **bytes,
                                  size_t *size) {
  if (profile == NULL || bytes == NULL || size == NULL)
    return call_refuse(EINVAL, "encoding needs a profile, `bytes` and `size`, not NULL");
  struct call call;
  struct buffer encoded = {0};
  call_begin(&call);
  const int result = encode(profile->data, format ?: ".prof", &encoded, &call.error);
  if (result == 0) {
    *bytes = encoded.data;
    *size = encoded.size - 1;
  } else {
    buffer_free(&encoded);
  }
  return call_end(&call, result);
}

EXPORT void cpuprof_bytes_free(void *bytes) { memory_free(bytes); }

EXPORT void cpuprof_profile_free(cpuprof_profile *profile) {
  if (profile == NULL)
    return;
  for (int view = 0; view < VIEW_COUNT; view++)
    memory_free(atomic_load_explicit(&profile->views[view], memory_order_acquire));
  profile_free(profile->data);
  memory_free(profile);
}
