/* Growable arrays of any type, searching, and sorting that does not call malloc as qsort does. */
#ifndef CPUPROF_BASE_ARRAY_H
#define CPUPROF_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

/* Zero is empty. Release with memory_free(array.items). */
#define ARRAY(type)                                                                                \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

/* Makes room for `extra` more items. False, with the array unchanged, when memory runs out. */
#define ARRAY_RESERVE(array, extra)                                                                \
  ((array)->capacity - (array)->count >= (size_t)(extra) ||                                        \
   array_grow(&(array)->items, &(array)->capacity, (array)->count, (extra),                        \
              sizeof(__typeof__(*(array)->items))))

#define ARRAY_PUSH(array, ...)                                                                     \
  (ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

bool array_grow(void *items_pointer, size_t *capacity, size_t count, size_t extra,
                size_t item_size);

/* -1, 0 or 1 as the number `a` is below, equal to or above `b`. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* In place, not stable, O(n log n) at worst. */
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *a, const void *b, void *context), void *context);

/* The number of items, sorted by `compare`, that do not come after `wanted`. Its context is NULL.
 */
size_t array_count_not_after(const void *items, size_t count, size_t item_size, const void *wanted,
                             int (*compare)(const void *a, const void *b, void *context));

void array_reverse(uint32_t *items, size_t count);

/* The rest is for items whose first member is a uint64_t, their key. */

void array_sort_by_key(void *items, size_t count, size_t item_size);

/* The number of sorted items whose key is less than `key`, by binary search. */
static inline size_t array_count_below(const void *items, size_t count, size_t item_size,
                                       uint64_t key) {
  size_t low = 0, high = count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (*(const uint64_t *)((const char *)items + middle * item_size) < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The same, but counts those equal to `key` too. */
static inline size_t array_count_up_to(const void *items, size_t count, size_t item_size,
                                       uint64_t key) {
  return key == UINT64_MAX ? count : array_count_below(items, count, item_size, key + 1);
}

#endif
