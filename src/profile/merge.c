#include "profile/merge.h"

#include "base/memory.h"
#include "profile/quality.h"
#include "profile/table.h"
#include "profile/timeline.h"

/* Items are carried over when a sample first needs them. Each map is indexed as in `from`, and
 * holds the index in `into` plus one. */
struct merge {
  struct profile *into;
  const struct profile *from;
  struct merge_options options;
  uint32_t from_type[PROFILE_MAX_TYPES]; /* by type of `into` */
  uint32_t *strings, *mappings, *functions, *locations, *label_sets, *samples;
  ARRAY(struct line) lines;
  ARRAY(struct label) labels;
  ARRAY(uint32_t) frames;
  int failure; /* the first error; after one, lookups give index 0 */
};

static uint32_t checked(struct merge *merge, int result) {
  if (result < 0 && merge->failure == 0)
    merge->failure = result;
  return result < 0 ? 0 : (uint32_t)result;
}

static string_id carry_string(struct merge *merge, string_id id) {
  if (merge->strings[id] == 0)
    merge->strings[id] =
        1 + checked(merge, profile_add_string(merge->into, profile_string(merge->from, id)));
  return merge->strings[id] - 1;
}

const char *profile_list_types(const struct profile *profile, struct buffer *out) {
  for (uint32_t i = 0; i < profile->type_count; i++)
    buffer_printf(out, "%s%s/%s", i > 0 ? ", " : "",
                  profile_string(profile, profile->types[i].type),
                  profile_string(profile, profile->types[i].unit));
  return buffer_terminate(out);
}

static bool type_equal(const struct profile *a, struct value_type of_a, const struct profile *b,
                       struct value_type of_b) {
  return strcmp(profile_string(a, of_a.type), profile_string(b, of_b.type)) == 0 &&
         strcmp(profile_string(a, of_a.unit), profile_string(b, of_b.unit)) == 0;
}

static void types_adopt(struct merge *merge) {
  const struct profile *from = merge->from;
  struct profile *into = merge->into;
  for (uint32_t i = 0; i < from->type_count; i++) {
    checked(merge, profile_add_type(into, profile_string(from, from->types[i].type),
                                    profile_string(from, from->types[i].unit)));
    merge->from_type[i] = i;
  }
  into->default_type = merge->failure == 0 ? from->default_type : 0;
  into->period_type.type = carry_string(merge, from->period_type.type);
  into->period_type.unit = carry_string(merge, from->period_type.unit);
  into->period = from->period;
}

/* The indexes in `kept` are in rising order, so the values can move down in place. */
static void columns_keep(int64_t *values, size_t rows, uint32_t width, const uint32_t *kept,
                         uint32_t count) {
  for (size_t row = 0; row < rows; row++)
    for (uint32_t i = 0; i < count; i++)
      values[row * count + i] = values[row * width + kept[i]];
}

/* Keeps only the sample types whose indexes are in `kept`. */
static void types_keep(struct profile *profile, const uint32_t *kept, uint32_t count) {
  struct timeline *timeline = &profile->timeline;
  if (count == profile->type_count)
    return;
  columns_keep(profile->values.items, profile->samples.count, profile->type_count, kept, count);
  columns_keep(timeline->values.items, timeline->events.count, profile->type_count, kept, count);
  timeline->values.count = timeline->events.count * count;
  uint32_t default_type = count - 1;
  for (uint32_t i = 0; i < count; i++) {
    profile->types[i] = profile->types[kept[i]];
    if (kept[i] == profile->default_type)
      default_type = i;
  }
  profile->default_type = default_type;
  profile->type_count = count;
  profile->values.count = profile->samples.count * count;
}

/* Narrows `into` to the sample types that both profiles have. False if there is none. */
static bool types_share(struct merge *merge) {
  struct profile *into = merge->into;
  const struct profile *from = merge->from;
  uint32_t kept[PROFILE_MAX_TYPES];
  bool taken[PROFILE_MAX_TYPES] = {false};
  uint32_t count = 0;
  for (uint32_t i = 0; i < into->type_count; i++) {
    for (uint32_t j = 0; j < from->type_count; j++) {
      if (taken[j] || !type_equal(into, into->types[i], from, from->types[j]))
        continue;
      taken[j] = true;
      kept[count] = i;
      merge->from_type[count++] = j;
      break;
    }
  }
  if (count > 0)
    types_keep(into, kept, count);
  return count > 0;
}

static int types_refuse(const struct merge *merge, struct error *error) {
  struct buffer ours = {0}, theirs = {0};
  const char *our_list = profile_list_types(merge->into, &ours);
  const char *their_list = profile_list_types(merge->from, &theirs);
  const int result = our_list == NULL || their_list == NULL
                         ? error_no_memory(error)
                         : error_set(error, EINVAL, "no sample type in common: %s against %s",
                                     their_list, our_list);
  buffer_free(&ours);
  buffer_free(&theirs);
  return result;
}

static uint64_t module_hash(const struct mapping *mapping) {
  const uint64_t key[] = {mapping->limit - mapping->start, mapping->file_offset, mapping->path,
                          mapping->build_id};
  return hash_bytes(key, sizeof key, 0);
}

static int module_find(const struct profile *profile, const struct hash_index *modules,
                       const struct mapping *wanted) {
  for (uint32_t probe = 0, item; hash_index_next(modules, module_hash(wanted), &probe, &item);) {
    const struct mapping *known = &profile->mappings.items[item];
    if (known->build_id == wanted->build_id && known->path == wanted->path &&
        known->file_offset == wanted->file_offset &&
        known->limit - known->start == wanted->limit - wanted->start)
      return (int)item;
  }
  return -ENOENT;
}

/* Carries over every mapping, even one without samples, so that the main program stays first. */
static void carry_mappings(struct merge *merge) {
  struct profile *into = merge->into;
  struct hash_index modules = {0};
  for (uint32_t i = 0; i < into->mappings.count; i++) {
    const struct mapping *known = &into->mappings.items[i];
    if (known->build_id != 0 && module_find(into, &modules, known) < 0 &&
        !hash_index_add(&modules, module_hash(known), i))
      checked(merge, -ENOMEM);
  }
  for (size_t i = 0; i < merge->from->mappings.count && merge->failure == 0; i++) {
    struct mapping mapping = merge->from->mappings.items[i];
    mapping.path = carry_string(merge, mapping.path);
    mapping.build_id = carry_string(merge, mapping.build_id);
    const int found = module_find(into, &modules, &mapping);
    const uint32_t index = checked(merge, found >= 0 ? found : profile_add_mapping(into, &mapping));
    if (merge->failure != 0)
      break;
    struct mapping *joined = &into->mappings.items[index];
    joined->has_functions &= mapping.has_functions;
    joined->has_filenames &= mapping.has_filenames;
    joined->has_line_numbers &= mapping.has_line_numbers;
    joined->has_inline_frames &= mapping.has_inline_frames;
    merge->mappings[i] = index + 1;
  }
  hash_index_free(&modules);
}

static uint32_t carry_function(struct merge *merge, uint32_t index) {
  if (merge->functions[index] == 0) {
    struct function function = merge->from->functions.items[index];
    function.name = carry_string(merge, function.name);
    function.system_name = carry_string(merge, function.system_name);
    function.file = carry_string(merge, function.file);
    function.full_name = carry_string(merge, function.full_name);
    merge->functions[index] = 1 + checked(merge, profile_add_function(merge->into, &function));
  }
  return merge->functions[index] - 1;
}

/* Adds a location to `into`, or gives its lines to one at the same address that has none. */
static int location_join(struct profile *into, uint32_t mapping, uint64_t address,
                         const struct line *lines, size_t count) {
  const int known = profile_find_location(into, mapping, address);
  if (known >= 0 && into->locations.items[known].line_count == 0)
    return profile_set_lines(into, (uint32_t)known, lines, count) ?: known;
  return profile_add_distinct_location(into, mapping, address, lines, count);
}

static int carry_location(struct merge *merge, uint32_t index) {
  const struct profile *from = merge->from;
  struct location location = from->locations.items[index];
  if (!ARRAY_RESERVE(&merge->lines, location.line_count))
    return -ENOMEM;
  for (uint32_t i = 0; i < location.line_count; i++) {
    merge->lines.items[i] = from->lines.items[location.first_line + i];
    merge->lines.items[i].function = carry_function(merge, merge->lines.items[i].function);
  }
  if (merge->failure != 0)
    return merge->failure;
  if (location.mapping != PROFILE_NO_MAPPING) {
    const uint64_t old_start = from->mappings.items[location.mapping].start;
    location.mapping = merge->mappings[location.mapping] - 1;
    if (location.address != 0)
      location.address += merge->into->mappings.items[location.mapping].start - old_start;
  }
  return location_join(merge->into, location.mapping, location.address, merge->lines.items,
                       location.line_count);
}

static bool label_is_replaced(const struct merge *merge, string_id key) {
  for (size_t i = 0; i < merge->options.label_count; i++)
    if (strcmp(merge->options.labels[i].key, profile_string(merge->from, key)) == 0)
      return true;
  return false;
}

static int label_set_join(struct merge *merge, uint32_t index) {
  const struct label_set set = merge->from->label_sets.items[index];
  if (!ARRAY_RESERVE(&merge->labels, set.count + merge->options.label_count))
    return -ENOMEM;
  size_t count = 0;
  for (uint32_t i = 0; i < set.count; i++) {
    struct label label = merge->from->labels.items[set.first + i];
    if (label_is_replaced(merge, label.key))
      continue;
    label.key = carry_string(merge, label.key);
    label.text = carry_string(merge, label.text);
    label.unit = carry_string(merge, label.unit);
    merge->labels.items[count++] = label;
  }
  for (size_t i = 0; i < merge->options.label_count; i++) {
    const struct merge_label *added = &merge->options.labels[i];
    const string_id key = checked(merge, profile_add_string(merge->into, added->key));
    const string_id text = checked(merge, profile_add_string(merge->into, added->text));
    merge->labels.items[count++] = (struct label){.key = key, .text = text};
  }
  return profile_add_label_set(merge->into, merge->labels.items, count);
}

static uint32_t carry_label_set(struct merge *merge, uint32_t index) {
  if (merge->label_sets[index] == 0)
    merge->label_sets[index] = 1 + checked(merge, label_set_join(merge, index));
  return merge->label_sets[index] - 1;
}

static int carry_sample(struct merge *merge, size_t index) {
  struct sample sample = merge->from->samples.items[index];
  if (!ARRAY_RESERVE(&merge->frames, (size_t)sample.depth + 1) || merge->frames.items == NULL)
    return -ENOMEM;
  const uint32_t *stack = profile_stack(merge->from, index, merge->frames.items);
  if (merge->options.restack != NULL) {
    stack = memmove(merge->frames.items, stack, sample.depth * sizeof *stack);
    sample.depth = (uint32_t)merge->options.restack(merge->from, index, merge->frames.items,
                                                    sample.depth, merge->options.context);
  }
  for (uint32_t i = 0; i < sample.depth; i++) {
    const uint32_t location = stack[i];
    if (merge->locations[location] == 0)
      merge->locations[location] = 1 + checked(merge, carry_location(merge, location));
    merge->frames.items[i] = merge->locations[location] - 1;
  }
  const uint32_t label_set = carry_label_set(merge, sample.label_set);
  int64_t values[PROFILE_MAX_TYPES];
  for (uint32_t i = 0; i < merge->into->type_count; i++) {
    values[i] = profile_values(merge->from, index)[merge->from_type[i]];
    if (merge->options.subtract)
      values[i] = values[i] == INT64_MIN ? INT64_MAX : -values[i];
  }
  if (merge->failure != 0)
    return merge->failure;
  return profile_add_sample(merge->into, merge->frames.items, sample.depth, label_set, values);
}

static int carry_event(struct merge *merge, size_t index) {
  struct event event = merge->from->timeline.events.items[index];
  if (merge->samples[event.sample] == 0)
    return 0;
  event.sample = merge->samples[event.sample] - 1;
  int64_t values[PROFILE_MAX_TYPES];
  for (uint32_t i = 0; i < merge->into->type_count; i++)
    values[i] = timeline_values(merge->from, index)[merge->from_type[i]];
  return timeline_add_event(merge->into, &event, values);
}

/* Spans belong to no sample, so all are carried over. */
static void carry_timeline(struct merge *merge) {
  const struct timeline *from = &merge->from->timeline;
  checked(merge, timeline_begin(merge->into));
  for (size_t i = 0; i < from->events.count && merge->failure == 0; i++)
    checked(merge, carry_event(merge, i));
  for (size_t i = 0; i < from->spans.count && merge->failure == 0; i++) {
    struct timed_span span = from->spans.items[i];
    span.name = carry_string(merge, span.name);
    span.label_set = carry_label_set(merge, span.label_set);
    checked(merge, timeline_add_span(merge->into, &span));
  }
}

/* Carries over each comment that `into` lacks. The comments on quality are summed instead, so that
 * merging a thousand profiles does not give a thousand of them. */
static void carry_comments(struct merge *merge) {
  struct profile *into = merge->into;
  struct quality sum = quality_read(into);
  const struct quality theirs = quality_read(merge->from);
  const bool joins = sum.clock[0] != '\0' && theirs.clock[0] != '\0';
  if (joins) {
    quality_add(&sum, &theirs);
    checked(merge, quality_replace(into, &sum));
  }
  for (size_t i = 0; i < merge->from->comments.count; i++) {
    const char *comment = profile_string(merge->from, merge->from->comments.items[i]);
    if (!joins || !quality_is_comment(comment))
      checked(merge, profile_add_comment(into, "%s", comment));
  }
}

static void carry_all(struct merge *merge) {
  struct profile *into = merge->into;
  const struct profile *from = merge->from;
  carry_mappings(merge);
  for (size_t i = 0; i < from->samples.count && merge->failure == 0; i++)
    if (merge->options.wanted == NULL || merge->options.wanted[i])
      merge->samples[i] = 1 + checked(merge, carry_sample(merge, i));
  if (merge->options.subtract)
    return;
  if (timeline_exists(from) && !merge->options.drops_times)
    carry_timeline(merge);
  carry_comments(merge);
  if (from->time_ns != 0 && (into->time_ns == 0 || from->time_ns < into->time_ns))
    into->time_ns = from->time_ns;
  add_saturating(&into->duration_ns, from->duration_ns);
}

/* Allocates all the maps as one block, which begins at merge->strings. */
static bool maps_create(struct merge *merge) {
  const struct profile *from = merge->from;
  const size_t count = from->strings.count + from->mappings.count + from->functions.count +
                       from->locations.count + from->label_sets.count + from->samples.count;
  merge->strings = memory_alloc(count * sizeof(uint32_t));
  if (merge->strings == NULL)
    return false;
  merge->mappings = merge->strings + from->strings.count;
  merge->functions = merge->mappings + from->mappings.count;
  merge->locations = merge->functions + from->functions.count;
  merge->label_sets = merge->locations + from->locations.count;
  merge->samples = merge->label_sets + from->label_sets.count;
  return true;
}

int profile_merge(struct profile *into, const struct profile *from,
                  const struct merge_options *options, struct error *error) {
  struct merge merge = {.into = into, .from = from};
  if (options != NULL)
    merge.options = *options;
  if (!maps_create(&merge))
    return error_no_memory(error);
  int result = 0;
  if (into->type_count == 0)
    types_adopt(&merge);
  else if (!types_share(&merge))
    result = types_refuse(&merge, error);
  if (result == 0 && merge.failure == 0)
    carry_all(&merge);
  if (merge.failure != 0)
    result = merge.failure == -ENOMEM ? error_no_memory(error)
                                      : error_set(error, E2BIG, "the merged profile is too large");
  memory_free(merge.strings);
  memory_free(merge.lines.items);
  memory_free(merge.labels.items);
  memory_free(merge.frames.items);
  return result;
}

struct profile *profile_without_empty_samples(const struct profile *profile) {
  struct profile *copy = profile_create();
  bool *wanted = memory_alloc(profile->samples.count);
  for (size_t i = 0; wanted != NULL && i < profile->samples.count; i++)
    wanted[i] = profile_has_value(profile, i);
  bool has_strings = copy != NULL;
  for (string_id id = 0; has_strings && id < profile->strings.count; id++)
    has_strings = profile_add_string(copy, profile_string(profile, id)) >= 0;
  if (copy != NULL &&
      (!has_strings || wanted == NULL ||
       profile_merge(copy, profile, &(struct merge_options){.wanted = wanted}, NULL) < 0)) {
    profile_free(copy);
    copy = NULL;
  }
  memory_free(wanted);
  return copy;
}

struct profile *profile_restacked(const struct profile *profile, merge_restacker *restack,
                                  void *context) {
  struct profile *edited = profile_create();
  if (edited != NULL &&
      profile_merge(edited, profile,
                    &(struct merge_options){.restack = restack, .context = context}, NULL) == 0)
    return edited;
  profile_free(edited);
  return NULL;
}

int profile_restack(struct profile **profile, merge_restacker *restack, void *context) {
  struct profile *edited = profile_restacked(*profile, restack, context);
  if (edited == NULL)
    return -ENOMEM;
  profile_free(*profile);
  *profile = edited;
  return 0;
}
