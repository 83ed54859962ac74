/* The tables that hold what was measured: label sets, stacks and their values. */
#include "profile/profile.h"

#include "profile/table.h"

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

static int sample_find(const struct profile *profile, uint64_t hash, const uint32_t *locations,
                       size_t depth, uint32_t label_set) {
  TABLE_FOR_EACH_MATCH(profile, TABLE_SAMPLES, hash, item) {
    const struct sample *known = &profile->samples.items[item];
    if (known->depth == depth && known->label_set == label_set &&
        (depth == 0 ||
         memcmp(profile_frames(profile, item), locations, depth * sizeof(*locations)) == 0))
      return (int)item;
  }
  return -ENOENT;
}

int profile_find_sample(const struct profile *profile, const uint32_t *locations, size_t depth,
                        uint32_t label_set) {
  return sample_find(profile, sample_hash(locations, depth, label_set), locations, depth,
                     label_set);
}

int profile_add_sample(struct profile *profile, const uint32_t *locations, size_t depth,
                       uint32_t label_set, const int64_t *values) {
  const uint64_t hash = sample_hash(locations, depth, label_set);
  int result = sample_find(profile, hash, locations, depth, label_set);
  if (result >= 0) {
    for (uint32_t type = 0; type < profile->type_count; type++)
      add_saturating(&profile_values(profile, (size_t)result)[type], values[type]);
    return result;
  }
  const struct sample sample = {(uint32_t)profile->frames.count, (uint32_t)depth, label_set};
  result = TABLE_STAGE(&profile->frames, locations, depth);
  if (result == 0)
    result = TABLE_STAGE(&profile->values, values, profile->type_count);
  if (result == 0)
    result = TABLE_APPEND(profile, TABLE_SAMPLES, hash, &profile->samples, sample);
  if (result < 0)
    return result;
  profile->frames.count += depth;
  profile->values.count += profile->type_count;
  return result;
}
