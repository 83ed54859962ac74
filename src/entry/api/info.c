/* What a profile says about itself. */
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "profile/quality.h"

#include <errno.h>

struct info_view {
  struct cpuprof_info info;
  struct quality quality; /* holds the clock's name */
  const char *types[PROFILE_MAX_TYPES], *units[PROFILE_MAX_TYPES];
};

static int build_info(const struct profile *data, enum handle_view which, void **out,
                      struct error *error) {
  (void)which;
  struct info_view *view = memory_alloc(sizeof *view);
  if (view == NULL)
    return error_no_memory(error);
  view->quality = quality_read(data);
  view->info = (struct cpuprof_info){
      .title = quality_read_title(data),
      .start_ns = data->time_ns,
      .end_ns = (int64_t)((uint64_t)data->time_ns + (uint64_t)data->duration_ns),
      .clock = view->quality.clock,
      .freq_asked = view->quality.asked_hz,
      .freq_achieved = view->quality.achieved_hz,
      .samples = view->quality.samples,
      .lost_samples = view->quality.lost,
      .truncated_samples = view->quality.truncated,
      .covered_ns = view->quality.covered_ns,
      .counted_ns = view->quality.counted_ns,
      .profiler_ns = view->quality.profiler_ns,
      .type_count = data->type_count,
      .selected_type = data->default_type,
      .types = view->types,
      .units = view->units};
  for (size_t i = 0; i < data->type_count; i++) {
    view->types[i] = profile_string(data, data->types[i].type);
    view->units[i] = profile_string(data, data->types[i].unit);
  }
  *out = view;
  return 0;
}

EXPORT int cpuprof_profile_info(const cpuprof_profile *profile, const struct cpuprof_info **out) {
  if (profile == NULL || out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_info needs a profile and `out`, not NULL");
  const void *view = NULL;
  const int result = handle_view(profile, VIEW_INFO, build_info, &view);
  if (result == 0)
    *out = view;
  return result;
}
