#include "format/tuples.h"

#include "base/memory.h"

#include <string.h>

uint32_t tuples_add(struct tuples *table, struct tuple row) {
  uint64_t hash = 0;
  for (size_t i = 0; i < TUPLE_FIELDS; i++)
    hash = hash_word(hash + row.fields[i]);
  for (uint32_t probe = 0, item; hash_index_next(&table->index, hash, &probe, &item);)
    if (memcmp(&table->rows.items[item], &row, sizeof row) == 0)
      return item;
  const uint32_t number = (uint32_t)table->rows.count;
  table->failed = table->failed || number == INT32_MAX || !ARRAY_PUSH(&table->rows, row) ||
                  !hash_index_add(&table->index, hash, number);
  return table->failed ? 0 : number;
}

bool tuples_free(struct tuples *table) {
  const bool was_whole = !table->failed;
  memory_free(table->rows.items);
  hash_index_free(&table->index);
  *table = (struct tuples){.failed = false};
  return was_whole;
}
