#include "collect/label_table.h"

#include "base/memory.h"
#include "signal/label_block.h"

#include <errno.h>
#include <string.h>

static bool make_label(struct profile *profile, const char *key, const char *value,
                       struct label *label) {
  const int key_id = profile_add_string(profile, key);
  const int value_id = profile_add_string(profile, value);
  *label = (struct label){.key = (string_id)key_id, .text = (string_id)value_id};
  return key_id >= 0 && value_id >= 0;
}

static bool label_of(struct label_table *table, struct profile *profile, const char *key,
                     const char *value, struct label *label) {
  const uint64_t hash = hash_bytes(value, strlen(value), hash_bytes(key, strlen(key), 0));
  for (uint32_t attempt = 0, item; hash_index_next(&table->index, hash, &attempt, &item);) {
    *label = table->seen.items[item];
    if (strcmp(profile_string(profile, label->text), value) == 0 &&
        strcmp(profile_string(profile, label->key), key) == 0)
      return true;
  }

  size_t i = 0;
  while (i < table->key_count && strcmp(profile_string(profile, table->keys[i].key), key) != 0)
    i++;
  if (i == COUNT_OF(table->keys))
    return make_label(profile, PROFILE_FRAME_OVERFLOW, PROFILE_FRAME_OVERFLOW, label);
  if (table->keys[i].values == LABEL_TABLE_MAX_VALUES)
    return make_label(profile, key, PROFILE_FRAME_OVERFLOW, label);
  if (!make_label(profile, key, value, label) || !ARRAY_RESERVE(&table->seen, 1) ||
      !hash_index_add(&table->index, hash, (uint32_t)table->seen.count))
    return false;
  table->seen.items[table->seen.count++] = *label;
  table->keys[i].key = label->key;
  table->keys[i].values++;
  table->key_count += i == table->key_count;
  return true;
}

/* Every CPU sample has one, so the last is remembered. It is outside the count of keys. */
static bool make_mode(struct label_table *table, struct profile *profile, const char *mode,
                      struct label *label) {
  if (table->last_mode != mode &&
      !make_label(profile, PROFILE_LABEL_MODE, mode, &table->mode_label)) {
    table->last_mode = NULL;
    return false;
  }
  table->last_mode = mode;
  *label = table->mode_label;
  return true;
}

int label_table_add(struct label_table *table, struct profile *profile,
                    const struct sample_labels *labels) {
  struct label set[LABELS_MAX + 2];
  size_t count = 0;
  bool added = true;
  /* With this many label sets the stack table is nearly full too, and new stacks lose labels. */
  if (profile->label_sets.count >= LABEL_TABLE_MAX_SETS)
    return make_label(profile, PROFILE_FRAME_OVERFLOW, PROFILE_FRAME_OVERFLOW, set)
               ? profile_add_label_set(profile, set, 1)
               : -ENOMEM;

  if (labels->thread_name != NULL)
    added &= label_of(table, profile, PROFILE_LABEL_THREAD, labels->thread_name, &set[count++]);
  if (labels->state != NULL)
    added &= label_of(table, profile, PROFILE_LABEL_STATE, labels->state, &set[count++]);
  const char *mode = labels->mode;
  for (size_t at = 0; at < labels->text_size && count < COUNT_OF(set);) {
    const char *key = labels->text + at;
    const char *value = key + strlen(key) + 1;
    added &= label_of(table, profile, key, value, &set[count++]);
    at = (size_t)(value - labels->text) + strlen(value) + 1;
    mode = strcmp(key, PROFILE_LABEL_MODE) == 0 ? NULL : mode;
  }
  if (mode != NULL && count < COUNT_OF(set))
    added &= make_mode(table, profile, mode, &set[count++]);
  if (!added)
    return -ENOMEM;
  return count > 0 ? profile_add_label_set(profile, set, count) : 0;
}

void label_table_free(struct label_table *table) {
  memory_free(table->seen.items);
  hash_index_free(&table->index);
}
