/* Creates, copies and frees a profile, and holds its strings, sample types and comments. */
#include "profile/profile.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "profile/table.h"
#include "profile/timeline.h"

static struct profile *profile_allocate(void) {
  struct whole {
    struct profile profile;
    struct profile_indexes indexes;
  } *whole = memory_alloc(sizeof(*whole));
  if (whole == NULL)
    return NULL;
  whole->profile.indexes = &whole->indexes;
  return &whole->profile;
}

struct profile *profile_create(void) {
  struct profile *profile = profile_allocate();
  if (profile != NULL && (profile_add_string(profile, "") < 0 ||
                          !ARRAY_PUSH(&profile->label_sets, (struct label_set){0}))) {
    profile_free(profile);
    return NULL;
  }
  return profile;
}

static bool strings_copy(struct profile *copy, const struct profile *profile) {
  if (!ARRAY_RESERVE(&copy->strings, profile->strings.count))
    return false;
  for (size_t i = 0; i < profile->strings.count; i++) {
    const char *text = profile->strings.items[i];
    text = arena_copy_text(&copy->indexes->texts, text, strlen(text));
    if (text == NULL)
      return false;
    copy->strings.items[copy->strings.count++] = text;
  }
  return true;
}

/* `copy` has its samples, and no frames yet. */
static bool frames_unshare(struct profile *copy, const struct profile *profile) {
  if (!ARRAY_RESERVE(&copy->frames, profile->frames.count + profile->shared_frames))
    return false;
  for (size_t i = 0; i < copy->samples.count; i++) {
    struct sample *sample = &copy->samples.items[i];
    uint32_t *room = copy->frames.items + copy->frames.count;
    memmove(room, profile_stack(profile, i, room), sample->depth * sizeof *room);
    *sample = (struct sample){(uint32_t)copy->frames.count, sample->depth, sample->label_set, 0, 0};
    copy->frames.count += sample->depth;
  }
  return true;
}

static bool tables_copy(struct profile *copy, const struct profile *profile, bool unshares) {
  for (size_t i = 0; i < TABLE_COUNT; i++)
    if (!hash_index_copy(&copy->indexes->of[i], &profile->indexes->of[i]))
      return false;
#define COPY(table)                                                                                \
  (TABLE_STAGE(&copy->table, profile->table.items, profile->table.count) == 0 &&                   \
   (copy->table.count = profile->table.count, true))
  return COPY(comments) && COPY(mappings) && COPY(functions) && COPY(lines) && COPY(locations) &&
         COPY(labels) && COPY(label_sets) && COPY(samples) && COPY(values) &&
         COPY(timeline.events) && COPY(timeline.values) && COPY(timeline.spans) &&
         (unshares ? frames_unshare(copy, profile) : COPY(frames));
#undef COPY
}

static struct profile *copy_of(const struct profile *profile, bool unshares) {
  struct profile *copy = profile_allocate();
  if (copy == NULL || !strings_copy(copy, profile) || !tables_copy(copy, profile, unshares)) {
    profile_free(copy);
    return NULL;
  }
  memcpy(copy->types, profile->types, sizeof(copy->types));
  memcpy(copy->timeline.keys, profile->timeline.keys, sizeof(copy->timeline.keys));
  copy->timeline.frames = profile->timeline.frames;
  copy->type_count = profile->type_count;
  copy->default_type = profile->default_type;
  copy->period_type = profile->period_type;
  copy->period = profile->period;
  copy->time_ns = profile->time_ns;
  copy->duration_ns = profile->duration_ns;
  copy->shared_frames = unshares ? 0 : profile->shared_frames;
  return copy;
}

struct profile *profile_copy(const struct profile *profile) {
  return copy_of(profile, profile->shared_frames > 0);
}

struct profile *profile_copy_shared(const struct profile *profile) {
  return copy_of(profile, false);
}

void profile_free(struct profile *profile) {
  if (profile == NULL)
    return;
  for (size_t i = 0; i < TABLE_COUNT; i++)
    hash_index_free(&profile->indexes->of[i]);
  arena_free(&profile->indexes->texts);
  memory_free(profile->comments.items);
  memory_free((void *)profile->strings.items);
  memory_free(profile->mappings.items);
  memory_free(profile->functions.items);
  memory_free(profile->lines.items);
  memory_free(profile->locations.items);
  memory_free(profile->labels.items);
  memory_free(profile->label_sets.items);
  memory_free(profile->frames.items);
  memory_free(profile->samples.items);
  memory_free(profile->values.items);
  timeline_drop(profile);
  memory_free(profile);
}

/* `text` has no zero among its `length` bytes. */
static int string_find(const struct profile *profile, uint64_t hash, const char *text,
                       size_t length) {
  TABLE_FOR_EACH_MATCH(profile, TABLE_STRINGS, hash, item) {
    const char *known = profile->strings.items[item];
    if (strncmp(known, text, length) == 0 && known[length] == '\0')
      return (int)item;
  }
  return -ENOENT;
}

int profile_find_string(const struct profile *profile, const char *text) {
  return string_find(profile, hash_bytes(text, strlen(text), 0), text, strlen(text));
}

static int string_intern(struct profile *profile, const char *text, size_t length) {
  const uint64_t hash = hash_bytes(text, length, 0);
  const int known = string_find(profile, hash, text, length);
  if (known >= 0)
    return known;
  const char *copy = arena_copy_text(&profile->indexes->texts, text, length);
  return copy != NULL ? TABLE_APPEND(profile, TABLE_STRINGS, hash, &profile->strings, copy)
                      : -ENOMEM;
}

int profile_add_string(struct profile *profile, const char *text) {
  return text == NULL ? 0 : string_intern(profile, text, strlen(text));
}

int profile_add_text(struct profile *profile, const char *text, size_t length) {
  return length == 0 ? 0 : string_intern(profile, text, strnlen(text, length));
}

static int value_type_set(struct profile *profile, struct value_type *value_type, const char *type,
                          const char *unit) {
  const int type_id = profile_add_string(profile, type);
  const int unit_id = type_id < 0 ? type_id : profile_add_string(profile, unit);
  if (unit_id < 0)
    return unit_id;
  *value_type = (struct value_type){(string_id)type_id, (string_id)unit_id};
  return 0;
}

int profile_add_type(struct profile *profile, const char *type, const char *unit) {
  if (profile->samples.count > 0)
    return -EINVAL;
  if (profile->type_count == PROFILE_MAX_TYPES)
    return -E2BIG;
  const int result = value_type_set(profile, &profile->types[profile->type_count], type, unit);
  if (result < 0)
    return result;
  profile->default_type = profile->type_count++;
  return (int)profile->default_type;
}

int profile_find_type(const struct profile *profile, const char *type, const char *unit) {
  for (uint32_t i = 0; i < profile->type_count; i++)
    if (strcmp(profile_string(profile, profile->types[i].type), type) == 0 &&
        (unit == NULL || strcmp(profile_string(profile, profile->types[i].unit), unit) == 0))
      return (int)i;
  return -ENOENT;
}

bool profile_has_value(const struct profile *profile, size_t sample) {
  for (uint32_t i = 0; i < profile->type_count; i++)
    if (profile_values(profile, sample)[i] != 0)
      return true;
  return false;
}

int64_t profile_total(const struct profile *profile, uint32_t type) {
  int64_t total = 0;
  for (size_t i = 0; i < profile->samples.count; i++)
    add_saturating(&total, profile_values(profile, i)[type]);
  return total;
}

static void clear_types(struct profile *profile, const char *prefix) {
  for (uint32_t i = 0; i < profile->type_count; i++) {
    if (strncmp(profile_string(profile, profile->types[i].type), prefix, strlen(prefix)) != 0)
      continue;
    for (size_t sample = 0; sample < profile->samples.count; sample++)
      profile_values(profile, sample)[i] = 0;
    for (size_t event = 0; event < profile->timeline.events.count; event++)
      timeline_values(profile, event)[i] = 0;
  }
}

void profile_clear_in_use(struct profile *profile) {
  clear_types(profile, "inuse_");
  clear_types(profile, "peak_");
}

int profile_set_period(struct profile *profile, const char *type, const char *unit,
                       int64_t period) {
  const int result = value_type_set(profile, &profile->period_type, type, unit);
  if (result == 0)
    profile->period = period;
  return result;
}

static int comment_intern(struct profile *profile, string_id text) {
  const uint64_t hash = hash_word(text);
  TABLE_FOR_EACH_MATCH(profile, TABLE_COMMENTS, hash, item) {
    if (item < profile->comments.count && profile->comments.items[item] == text)
      return (int)item;
  }
  return TABLE_APPEND(profile, TABLE_COMMENTS, hash, &profile->comments, text);
}

int profile_add_comment(struct profile *profile, const char *format, ...) {
  struct buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  const int id = text.failed ? -ENOMEM : profile_add_text(profile, (char *)text.data, text.size);
  buffer_free(&text);
  return id < 0 ? id : comment_intern(profile, (string_id)id);
}

int profile_remove_comments(struct profile *profile, bool (*is_unwanted)(const char *comment)) {
  const size_t count = profile->comments.count;
  profile->comments.count = 0;
  hash_index_free(&profile->indexes->of[TABLE_COMMENTS]);
  int result = 0;
  for (size_t i = 0; i < count && result >= 0; i++) {
    const char *comment = profile_string(profile, profile->comments.items[i]);
    if (!is_unwanted(comment))
      result = profile_add_comment(profile, "%s", comment);
  }
  return result < 0 ? result : 0;
}
