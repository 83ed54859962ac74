#include "report/flame_stacks.h"

#include "base/memory.h"
#include "profile/quality.h"
#include "profile/sample_weight.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const struct flame_options flame_no_options;

/* The functions of each location of one profile, innermost first. */
struct naming {
  ARRAY(uint32_t) functions;
  size_t *first; /* by location, and one more for the end */
  struct buffer text, key;
};

/* For a type such as alloc_objects, finds alloc_space. */
static int find_bytes_type(const struct flame_stacks *stacks, const char *name) {
  const char *ending = strstr(name, "objects");
  if (ending == NULL)
    return -1;
  char wanted[64];
  (void)snprintf(wanted, sizeof wanted, "%.*sspace", (int)(ending - name), name);
  for (uint32_t i = 0; i < stacks->type_count; i++)
    if (strcmp(stacks->types[i].name, wanted) == 0)
      return (int)i;
  return -1;
}

static int pair_types(struct flame_stacks *stacks, const double *default_weights,
                      struct error *error) {
  const struct profile *profile = stacks->profiles[FLAME_NEW];
  const struct profile *old = stacks->profiles[FLAME_OLD];
  if (profile->type_count == 0)
    return error_set(error, EINVAL, "the profile has no sample type to draw");
  for (uint32_t i = 0; i < profile->type_count; i++) {
    struct flame_type type = {.name = profile_string(profile, profile->types[i].type),
                              .unit = profile_string(profile, profile->types[i].unit),
                              .index = {i}};
    if (old != NULL) {
      const int index = profile_find_type(old, type.name, type.unit);
      if (index < 0 && i == profile->default_type)
        return error_set(error, EINVAL, "the old profile has no sample type %s/%s to compare with",
                         type.name, type.unit);
      if (index < 0)
        continue;
      type.index[FLAME_OLD] = (uint32_t)index;
      double means[] = {sample_weight_of_noise(profile, i),
                        sample_weight_of_noise(old, (uint32_t)index)};
      for (size_t side = 0; i == profile->default_type && side < FLAME_SIDES; side++)
        means[side] = default_weights[side] > 0 ? default_weights[side] : means[side];
      if (means[FLAME_NEW] > 0 && means[FLAME_OLD] > 0)
        memcpy(type.per_sample, means, sizeof means);
    }
    if (i == profile->default_type)
      stacks->default_type = stacks->type_count;
    stacks->types[stacks->type_count++] = type;
  }
  for (uint32_t i = 0; i < stacks->type_count; i++)
    stacks->types[i].bytes_type = find_bytes_type(stacks, stacks->types[i].name);
  return 0;
}

static const char *choose_title(const struct profile *profile, const char *given) {
  const char *title = given != NULL ? given : quality_read_title(profile);
  if (title[0] == '\0' && profile->mappings.count > 0)
    title = basename(profile_string(profile, profile->mappings.items[0].path));
  return title[0] != '\0' ? title : "Flame graph";
}

/* A key is one character for the function's world, and then its name. */
static int add_key(struct flame_stacks *stacks, const struct flame_function *place,
                   struct buffer *key) {
  if (place->name == NULL)
    return -ENOMEM;
  key->size = 0;
  buffer_puts(key, place->origin == ORIGIN_KERNEL   ? "k"
                   : place->origin == ORIGIN_PYTHON ? "p"
                                                    : "n");
  buffer_puts(key, place->name);
  return key->failed ? -ENOMEM : profile_add_text(stacks->keys, (const char *)key->data, key->size);
}

static int add_function(struct flame_stacks *stacks, struct flame_function *place,
                        struct buffer *key) {
  const int id = add_key(stacks, place, key);
  if (id < 0)
    return id;
  const int index = id - 1;
  place->name = profile_string(stacks->keys, (string_id)id) + 1;
  if ((size_t)index == stacks->functions.count)
    return ARRAY_PUSH(&stacks->functions, *place) ? index : -ENOMEM;
  struct flame_function *known = &stacks->functions.items[index];
  if (known->file[0] == '\0' && known->side == place->side)
    *known = *place;
  else if (known->side != place->side || place->file[0] == '\0')
    return index;
  else if (strcmp(known->file, place->file) != 0)
    known->in_other_files = true;
  else if (place->line != 0 && (known->line == 0 || place->line < known->line))
    known->line = place->line;
  return index;
}

static bool name_location(struct flame_stacks *stacks, enum flame_side side,
                          const struct location *location, struct naming *naming) {
  const struct profile *profile = stacks->profiles[side];
  for (uint32_t i = 0; i == 0 || i < location->line_count; i++) {
    struct flame_function place = {.name = frame_name(profile, location, i, &naming->text),
                                   .full_name = "",
                                   .file = "",
                                   .module = basename(profile_module(profile, location)),
                                   .origin = frame_origin(profile, location),
                                   .side = side};
    if (i < location->line_count) {
      const struct function *function = profile_function(profile, location, i);
      place.full_name = profile_string(profile, function->full_name);
      place.file = profile_string(profile, function->file);
      place.line = function->start_line ?: profile_line(profile, location, i)->line;
    }
    const int index = add_function(stacks, &place, &naming->key);
    if (index < 0 || !ARRAY_PUSH(&naming->functions, (uint32_t)index))
      return false;
  }
  return true;
}

/* `first_line` is the entry of stacks->lines for the first of them. */
static int add_frames(struct flame_stacks *stacks, const uint32_t *functions, size_t count,
                      uint32_t first_line) {
  if (stacks->frames.count + count > FLAME_MAX_FRAMES)
    return -E2BIG;
  if (!ARRAY_RESERVE(&stacks->frames, count) ||
      (stacks->keeps_lines && !ARRAY_RESERVE(&stacks->lines, count)))
    return -ENOMEM;
  for (uint32_t i = 0; i < count; i++) {
    stacks->frames.items[stacks->frames.count++] = functions[i];
    if (stacks->keeps_lines)
      stacks->lines.items[stacks->lines.count++] = first_line != 0 ? first_line + i : 0;
  }
  return 0;
}

static int add_unknown_frame(struct flame_stacks *stacks, enum flame_side side,
                             struct buffer *key) {
  struct flame_function nowhere = {
      .name = FRAME_UNKNOWN, .full_name = "", .file = "", .module = "", .side = side};
  const int index = add_function(stacks, &nowhere, key);
  return index < 0 ? index : add_frames(stacks, &(uint32_t){(uint32_t)index}, 1, 0);
}

static int add_stack(struct flame_stacks *stacks, enum flame_side side, uint32_t sample,
                     struct naming *naming) {
  const struct profile *profile = stacks->profiles[side];
  bool has_width = false;
  for (uint32_t i = 0; i < stacks->type_count; i++) {
    const int64_t value = profile_values(profile, sample)[stacks->types[i].index[side]];
    has_width |= value > 0;
    stacks->has_negatives |= value < 0;
  }
  if (!has_width)
    return 0;
  struct flame_stack stack = {
      .first_frame = (uint32_t)stacks->frames.count, .sample = sample, .side = side};
  const uint32_t depth = profile->samples.items[sample].depth;
  int result = depth == 0 ? add_unknown_frame(stacks, side, &naming->key) : 0;
  for (uint32_t i = 0; result == 0 && i < depth; i++) {
    const uint32_t index = profile_frames(profile, sample)[i];
    const struct location *location = &profile->locations.items[index];
    const size_t *first = &naming->first[index];
    result =
        add_frames(stacks, naming->functions.items + first[0], first[1] - first[0],
                   side == FLAME_NEW && location->line_count > 0 ? location->first_line + 1 : 0);
  }
  stack.depth = (uint32_t)stacks->frames.count - stack.first_frame;
  return result != 0 || ARRAY_PUSH(&stacks->stacks, stack) ? result : -ENOMEM;
}

static int add_side(struct flame_stacks *stacks, enum flame_side side) {
  const struct profile *profile = stacks->profiles[side];
  struct naming naming = {.first = memory_alloc((profile->locations.count + 1) * sizeof(size_t))};
  int result =
      naming.first != NULL && ARRAY_RESERVE(&naming.functions, profile->locations.count + 1)
          ? 0
          : -ENOMEM;
  for (size_t i = 0; result == 0 && i < profile->locations.count; i++) {
    result = name_location(stacks, side, &profile->locations.items[i], &naming) ? 0 : -ENOMEM;
    naming.first[i + 1] = naming.functions.count;
  }
  for (uint32_t i = 0; result == 0 && i < profile->samples.count; i++)
    result = add_stack(stacks, side, i, &naming);
  memory_free(naming.first);
  memory_free(naming.functions.items);
  buffer_free(&naming.text);
  buffer_free(&naming.key);
  return result;
}

uint32_t flame_stacks_shared(const struct flame_stacks *stacks, const struct flame_stack *a,
                             const struct flame_stack *b) {
  const uint32_t *frames = stacks->frames.items;
  uint32_t shared = 0;
  while (shared < a->depth && shared < b->depth &&
         frames[a->first_frame + shared] == frames[b->first_frame + shared])
    shared++;
  return shared;
}

static int compare_stacks(const void *left, const void *right, void *context) {
  const struct flame_stacks *stacks = context;
  const struct flame_stack *a = left;
  const struct flame_stack *b = right;
  const uint32_t shared = flame_stacks_shared(stacks, a, b);
  if (shared == a->depth || shared == b->depth)
    return COMPARE(a->depth, b->depth);
  const uint32_t *frames = stacks->frames.items + shared;
  return frames[a->first_frame] < frames[b->first_frame] ? -1 : 1;
}

int flame_stacks_build(const struct profile *profile, const struct flame_options *options,
                       bool leaf_first, struct flame_stacks *stacks, struct error *error) {
  *stacks = (struct flame_stacks){.profiles = {profile, options->old},
                                  .title = choose_title(profile, options->title),
                                  .keeps_lines = options->read_source != NULL};
  int result = pair_types(stacks, options->sample_weights, error);
  if (result != 0)
    return result;
  stacks->keys = profile_create();
  result = stacks->keys != NULL ? add_side(stacks, FLAME_NEW) : -ENOMEM;
  if (result == 0 && stacks->profiles[FLAME_OLD] != NULL)
    result = add_side(stacks, FLAME_OLD);
  if (result != 0) {
    flame_stacks_free(stacks);
    return result == -E2BIG ? error_set(error, E2BIG, "the flame graph would have over %d frames",
                                        FLAME_MAX_FRAMES)
                            : error_no_memory(error);
  }
  struct flame_stack *items = stacks->stacks.items;
  for (size_t i = 0; !leaf_first && i < stacks->stacks.count; i++) {
    array_reverse(stacks->frames.items + items[i].first_frame, items[i].depth);
    if (stacks->keeps_lines)
      array_reverse(stacks->lines.items + items[i].first_frame, items[i].depth);
  }
  array_sort(items, stacks->stacks.count, sizeof *items, compare_stacks, stacks);
  return 0;
}

void flame_stacks_free(struct flame_stacks *stacks) {
  profile_free(stacks->keys);
  memory_free(stacks->lines.items);
  memory_free(stacks->functions.items);
  memory_free(stacks->frames.items);
  memory_free(stacks->stacks.items);
  *stacks = (struct flame_stacks){0};
}

int64_t flame_stacks_value(const struct flame_stacks *stacks, const struct flame_stack *stack,
                           uint32_t type) {
  const int64_t *values = profile_values(stacks->profiles[stack->side], stack->sample);
  const int64_t value = values[stacks->types[type].index[stack->side]];
  return value > 0 ? value : 0;
}

/* A heap is sampled by bytes, so a stack's objects rest on as few samples as its bytes do. */
double flame_stacks_sample_weight(const struct flame_stacks *stacks,
                                  const struct flame_stack *stack, uint32_t type) {
  const int bytes_type = stacks->types[type].bytes_type;
  const int64_t bytes =
      bytes_type >= 0 ? flame_stacks_value(stacks, stack, (uint32_t)bytes_type) : 0;
  if (bytes == 0)
    return stacks->types[type].per_sample[stack->side];
  return stacks->types[bytes_type].per_sample[stack->side] *
         (double)flame_stacks_value(stacks, stack, type) / (double)bytes;
}

const char *flame_stacks_losses(const struct flame_stacks *stacks, enum flame_side side,
                                struct losses *losses) {
  losses->count = 0;
  if (stacks->profiles[side] != NULL)
    losses_find(stacks->profiles[side], stacks->types[stacks->default_type].index[side], losses);
  if (stacks->profiles[FLAME_OLD] == NULL)
    return "";
  return side == FLAME_NEW ? "New: " : "Old: ";
}
