/* The tables that hold what was measured: label sets, stacks and their values. */
#include "profile/profile.h"

#include "profile/table.h"

#include <sys/param.h>

static int label_compare(const void *first, const void *second, void *context) {
  (void)context;
  const struct label *a = first, *b = second;
  const int by_texts = COMPARE(a->key, b->key) ?: COMPARE(a->text, b->text);
  return by_texts ?: COMPARE(a->unit, b->unit) ?: COMPARE(a->number, b->number);
}

static uint64_t labels_hash(const struct label *labels, size_t count) {
  uint64_t hash = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t key[] = {labels[i].key, labels[i].text, labels[i].unit,
                            (uint64_t)labels[i].number};
    hash = hash_bytes(key, sizeof(key), hash);
  }
  return hash;
}

static bool labels_equal(const struct label *a, const struct label *b, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (label_compare(&a[i], &b[i], NULL) != 0)
      return false;
  return true;
}

int profile_add_label_set(struct profile *profile, const struct label *labels, size_t count) {
  if (count == 0)
    return 0;
  int result = TABLE_STAGE(&profile->labels, labels, count);
  if (result < 0)
    return result;
  struct label *sorted = profile->labels.items + profile->labels.count;
  array_sort(sorted, count, sizeof(*sorted), label_compare, NULL);
  const uint64_t hash = labels_hash(sorted, count);
  TABLE_FOR_EACH_MATCH(profile, TABLE_LABEL_SETS, hash, item) {
    const struct label_set known = profile->label_sets.items[item];
    if (known.count == count && labels_equal(profile->labels.items + known.first, sorted, count))
      return (int)item;
  }
  const struct label_set set = {(uint32_t)profile->labels.count, (uint32_t)count};
  result = TABLE_APPEND(profile, TABLE_LABEL_SETS, hash, &profile->label_sets, set);
  if (result >= 0)
    profile->labels.count += count;
  return result;
}

const char *profile_label_text(const struct profile *profile, uint32_t label_set, const char *key) {
  const struct label_set set = profile->label_sets.items[label_set];
  for (uint32_t i = 0; i < set.count; i++) {
    const struct label *label = &profile->labels.items[set.first + i];
    if (label->text != 0 && strcmp(profile_string(profile, label->key), key) == 0)
      return profile_string(profile, label->text);
  }
  return NULL;
}

static uint64_t sample_hash(const uint32_t *locations, size_t depth, uint32_t label_set) {
  return hash_bytes(locations, depth * sizeof(*locations), label_set);
}

const uint32_t *profile_stack(const struct profile *profile, size_t sample, uint32_t *room) {
  const struct sample *part = &profile->samples.items[sample];
  if (part->shared_depth == 0 && part->depth > 0)
    return profile_frames(profile, sample);
  uint32_t *at = room;
  for (uint32_t left = part->depth; left > 0; part = &profile->samples.items[part->base]) {
    const uint32_t count = left - part->shared_depth;
    memcpy(at, profile->frames.items + part->first_frame + (part->depth - left),
           count * sizeof *at);
    at += count;
    left -= count;
  }
  return room;
}

/* How many of the outermost frames of a sample equal those of a stack. The parts of a sample come
 * leaf first, so the last difference that is met is the one nearest to the root. */
static uint32_t common_depth(const struct profile *profile, size_t sample,
                             const uint32_t *locations, size_t depth) {
  const struct sample *part = &profile->samples.items[sample];
  uint32_t common = (uint32_t)MIN(depth, part->depth);
  for (uint32_t left = common; left > 0; part = &profile->samples.items[part->base]) {
    const size_t root = (size_t)part->first_frame + part->depth - 1;
    uint32_t level = part->shared_depth;
    while (level < left && profile->frames.items[root - level] == locations[depth - 1 - level])
      level++;
    if (level < left)
      common = level;
    left = MIN(left, part->shared_depth);
  }
  return common;
}

static int sample_find(const struct profile *profile, uint64_t hash, const uint32_t *locations,
                       size_t depth, uint32_t label_set) {
  TABLE_FOR_EACH_MATCH(profile, TABLE_SAMPLES, hash, item) {
    const struct sample *known = &profile->samples.items[item];
    if (known->depth == depth && known->label_set == label_set &&
        (known->shared_depth > 0 || depth == 0
             ? common_depth(profile, item, locations, depth) == depth
             : memcmp(profile_frames(profile, item), locations, depth * sizeof(*locations)) == 0))
      return (int)item;
  }
  return -ENOENT;
}

int profile_find_sample(const struct profile *profile, const uint32_t *locations, size_t depth,
                        uint32_t label_set) {
  return sample_find(profile, sample_hash(locations, depth, label_set), locations, depth,
                     label_set);
}

/* The leaf is never shared. The base is the sample that itself holds the innermost shared frame, so
 * that each step from a sample to its base gives at least one frame. */
static void share_callers(const struct profile *profile, const uint32_t *locations, size_t like,
                          struct sample *sample) {
  if (like >= profile->samples.count || sample->depth < 2 ||
      sample->depth > PROFILE_MAX_SHARED_DEPTH)
    return;
  sample->shared_depth = common_depth(profile, like, locations + 1, sample->depth - 1);
  if (sample->shared_depth == 0)
    return;
  sample->base = (uint32_t)like;
  while (profile->samples.items[sample->base].shared_depth >= sample->shared_depth)
    sample->base = profile->samples.items[sample->base].base;
}

int profile_add_shared_sample(struct profile *profile, const uint32_t *locations, size_t depth,
                              uint32_t label_set, const int64_t *values, size_t like) {
  const uint64_t hash = sample_hash(locations, depth, label_set);
  int result = sample_find(profile, hash, locations, depth, label_set);
  if (result >= 0) {
    for (uint32_t type = 0; type < profile->type_count; type++)
      add_saturating(&profile_values(profile, (size_t)result)[type], values[type]);
    return result;
  }
  struct sample sample = {(uint32_t)profile->frames.count, (uint32_t)depth, label_set, 0, 0};
  share_callers(profile, locations, like, &sample);
  result = TABLE_STAGE(&profile->frames, locations, depth - sample.shared_depth);
  if (result == 0)
    result = TABLE_STAGE(&profile->values, values, profile->type_count);
  if (result == 0)
    result = TABLE_APPEND(profile, TABLE_SAMPLES, hash, &profile->samples, sample);
  if (result < 0)
    return result;
  profile->frames.count += depth - sample.shared_depth;
  profile->shared_frames += sample.shared_depth;
  profile->values.count += profile->type_count;
  return result;
}

int profile_add_sample(struct profile *profile, const uint32_t *locations, size_t depth,
                       uint32_t label_set, const int64_t *values) {
  return profile_add_shared_sample(profile, locations, depth, label_set, values, SIZE_MAX);
}
