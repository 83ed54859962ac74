/* What the tables of a profile share. Private to profile/.
 *
 * An item is added in three steps: reserve room in every array it touches, enter it in the index,
 * then append. Only the first two can fail, and neither leaves a trace when it does. */
#ifndef CPUPROF_PROFILE_TABLE_H
#define CPUPROF_PROFILE_TABLE_H

#include "base/arena.h"
#include "profile/profile.h"

#include <errno.h>
#include <string.h>

enum table {
  TABLE_STRINGS,
  TABLE_COMMENTS,
  TABLE_MAPPINGS,
  TABLE_FUNCTIONS,
  TABLE_LOCATIONS,
  TABLE_LABEL_SETS,
  TABLE_SAMPLES,
  TABLE_COUNT
};

struct profile_indexes {
  struct hash_index of[TABLE_COUNT];
  struct arena texts;
};

#define TABLE_FOR_EACH_MATCH(profile, table, hash, item)                                           \
  for (uint32_t probe = 0, item;                                                                   \
       hash_index_next(&(profile)->indexes->of[table], hash, &probe, &(item));)

/* Whether `extra` more items would need an index that an int cannot return. */
static inline bool table_overflows(size_t count, size_t extra) {
  return extra > (size_t)INT32_MAX - count;
}

/* Enters the item that the caller is about to append at `item`. Returns `item` or an error. */
static inline int table_enter(struct profile *profile, enum table table, uint64_t hash,
                              size_t item) {
  if (table_overflows(item, 1))
    return -E2BIG;
  return hash_index_add(&profile->indexes->of[table], hash, (uint32_t)item) ? (int)item : -ENOMEM;
}

/* Copies `length` items to just past the array's count, which the caller raises once nothing else
 * can fail. `from` may lie in the array itself. Gives 0 or a negative errno value. */
#define TABLE_STAGE(array, from, length)                                                           \
  table_stage((void *)&(array)->items, &(array)->capacity, (array)->count, from, length,           \
              sizeof(*(array)->items))

int table_stage(void *items_pointer, size_t *capacity, size_t count, const void *from,
                size_t length, size_t item_size);

/* Takes all three steps for the table's own array. Gives the item's index or an error. */
#define TABLE_APPEND(profile, table, hash, array, item)                                            \
  ({                                                                                               \
    const int added =                                                                              \
        ARRAY_RESERVE(array, 1) ? table_enter(profile, table, hash, (array)->count) : -ENOMEM;     \
    if (added >= 0)                                                                                \
      (array)->items[(array)->count++] = (item);                                                   \
    added;                                                                                         \
  })

#endif
