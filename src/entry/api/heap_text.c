#include "base/file.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "format/legacy/writers.h"

#include <errno.h>

EXPORT int cpuprof_profile_save_heap_text(const cpuprof_profile *profile, const char *path) {
  if (profile == NULL || path == NULL)
    return call_refuse(EINVAL, "saving heap text needs a profile and a path, not NULL");
  struct call call;
  struct buffer text = {0};
  call_begin(&call);
  int result = legacy_heap_write(profile->data, &text, &call.error);
  if (result == 0)
    result = file_write(path, text.data, text.size, &call.error);
  buffer_free(&text);
  return call_end(&call, result);
}
