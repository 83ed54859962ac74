/* The weighted stacks of a profile. */
#include "api/call.h"
#include "api/handle.h"
#include "base/memory.h"

#include <errno.h>

/* The last line is the real function; those before it were inlined. */
static const char *function_at(const struct profile *data, const struct location *location) {
  if (location->line_count == 0)
    return "";
  const struct line *line = &data->lines.items[location->first_line + location->line_count - 1];
  return profile_string(data, data->functions.items[line->function].name);
}

/* One block: the stacks, then every address, then every name. */
static void *build_stacks(const struct profile *data) {
  struct cpuprof_stack *stacks =
      memory_alloc(data->samples.count * sizeof *stacks +
                   data->frames.count * (sizeof(uint64_t) + sizeof(const char *)));
  if (stacks == NULL)
    return NULL;
  uint64_t *addresses = (uint64_t *)(stacks + data->samples.count);
  const char **functions = (const char **)(addresses + data->frames.count);
  for (size_t i = 0; i < data->samples.count; i++) {
    const struct sample *sample = &data->samples.items[i];
    stacks[i] = (struct cpuprof_stack){
        .depth = sample->depth,
        .addresses = addresses,
        .functions = functions,
        .samples = profile_values(data, i)[0],
        .weight = profile_values(data, i)[data->default_type],
        .thread_name = profile_label_text(data, sample->label_set, PROFILE_LABEL_THREAD)};
    for (size_t frame = sample->depth; frame-- > 0;) {
      const struct location *location = &data->locations.items[profile_frames(data, i)[frame]];
      *addresses++ = location->address;
      *functions++ = function_at(data, location);
    }
  }
  return stacks;
}

EXPORT size_t cpuprof_profile_stack_count(const cpuprof_profile *profile) {
  return profile != NULL ? profile->data->samples.count : 0;
}

EXPORT int cpuprof_profile_stack(const cpuprof_profile *profile, size_t index,
                                 const struct cpuprof_stack **out) {
  if (profile == NULL || out == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_stack needs a profile and `out`, not NULL");
  if (index >= profile->data->samples.count)
    return call_refuse(ERANGE, "no stack has that index: see cpuprof_profile_stack_count");
  const struct cpuprof_stack *stacks = handle_view(profile, VIEW_STACKS, build_stacks);
  if (stacks == NULL)
    return call_refuse(ENOMEM, "out of memory for the list of stacks");
  *out = &stacks[index];
  return 0;
}
