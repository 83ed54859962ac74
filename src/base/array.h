/* Growable arrays of any type, and sorting that does not call malloc as qsort does. */
#ifndef CPUPROF_BASE_ARRAY_H
#define CPUPROF_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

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

/* In place, not stable, O(n log n) at worst. */
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *a, const void *b, void *context), void *context);

#endif
