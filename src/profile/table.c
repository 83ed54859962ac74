#include "profile/table.h"

int table_stage(void *items_pointer, size_t *capacity, size_t count, const void *from,
                size_t length, size_t item_size) {
  if (length == 0)
    return 0;
  if (table_overflows(count, length))
    return -E2BIG;
  char *items;
  memcpy((void *)&items, items_pointer, sizeof(items));
  if (*capacity - count < length) {
    const uintptr_t offset = (uintptr_t)from - (uintptr_t)items;
    if (!array_grow((void *)&items, capacity, count, length, item_size))
      return -ENOMEM;
    memcpy(items_pointer, (const void *)&items, sizeof(items));
    if (offset < count * item_size)
      from = items + offset;
  }
  memcpy(items + count * item_size, from, length * item_size);
  return 0;
}
