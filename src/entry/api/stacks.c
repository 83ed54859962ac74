/* The weighted stacks of a profile. */
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"

#include <errno.h>

/* The last line is the real function; those before it were inlined. */
static const char *function_at(const struct profile *data, const struct location *location) {
  if (location->line_count == 0)
    return "";
  const struct line *line = &data->lines.items[location->first_line + location->line_count - 1];
  return profile_string(data, data->functions.items[line->function].name);
}

/* Stacks with one set of labels share its place in `keys` and `values`. */
static void list_labels(const struct profile *data, uint32_t label_set, const char **keys,
                        const char **values, struct cpuprof_stack *stack) {
  const struct label_set *set = &data->label_sets.items[label_set];
  stack->label_keys = keys + set->first;
  stack->label_values = values + set->first;
  for (uint32_t i = 0; i < set->count; i++) {
    const struct label *label = &data->labels.items[set->first + i];
    if (label->text == 0)
      continue;
    keys[set->first + stack->label_count] = profile_string(data, label->key);
    values[set->first + stack->label_count++] = profile_string(data, label->text);
  }
}

/* One block: the stacks, every address, every name, the labels' keys, then their values. */
static int build_stacks(const struct profile *data, enum handle_view view, void **out,
                        struct error *error) {
  (void)view;
  struct cpuprof_stack *stacks =
      memory_alloc(data->samples.count * sizeof *stacks +
                   data->frames.count * (sizeof(uint64_t) + sizeof(const char *)) +
                   data->labels.count * 2 * sizeof(const char *));
  if (stacks == NULL)
    return error_no_memory(error);
  uint64_t *addresses = (uint64_t *)(stacks + data->samples.count);
  const char **functions = (const char **)(addresses + data->frames.count);
  const char **keys = functions + data->frames.count;
  for (size_t i = 0; i < data->samples.count; i++) {
    const struct sample *sample = &data->samples.items[i];
    stacks[i] = (struct cpuprof_stack){
        .depth = sample->depth,
        .addresses = addresses,
        .functions = functions,
        .samples = profile_values(data, i)[0],
        .weight = profile_values(data, i)[data->default_type],
        .thread_name = profile_label_text(data, sample->label_set, PROFILE_LABEL_THREAD)};
    list_labels(data, sample->label_set, keys, keys + data->labels.count, &stacks[i]);
    for (size_t frame = sample->depth; frame-- > 0;) {
      const struct location *location = &data->locations.items[profile_frames(data, i)[frame]];
      *addresses++ = location->address;
      *functions++ = function_at(data, location);
    }
  }
  *out = stacks;
  return 0;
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
  const void *view = NULL;
  const int result = handle_view(profile, VIEW_STACKS, build_stacks, &view);
  if (result == 0)
    *out = (const struct cpuprof_stack *)view + index;
  return result;
}
