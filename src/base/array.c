#include "base/array.h"

#include "base/memory.h"

#include <string.h>

enum { ARRAY_MIN_CAPACITY = 8, INSERTION_SORT_MAX = 12 };

bool array_grow(void *items_pointer, size_t *capacity, size_t count, size_t extra,
                size_t item_size) {
  size_t wanted, bytes;
  if (__builtin_add_overflow(count, extra, &wanted))
    return false;
  if (wanted < *capacity * 2)
    wanted = *capacity * 2;
  if (wanted < ARRAY_MIN_CAPACITY)
    wanted = ARRAY_MIN_CAPACITY;
  if (__builtin_mul_overflow(wanted, item_size, &bytes))
    return false;
  void *items;
  memcpy((void *)&items, items_pointer, sizeof(items));
  items = memory_resize(items, bytes);
  if (items == NULL)
    return false;
  memcpy(items_pointer, (const void *)&items, sizeof(items));
  *capacity = wanted;
  return true;
}

struct order {
  size_t item_size;
  int (*compare)(const void *a, const void *b, void *context);
  void *context;
};

static bool item_before(const struct order *order, const char *a, const char *b) {
  return order->compare(a, b, order->context) < 0;
}

static inline void word_swap(char *a, char *b, size_t size) {
  uint64_t first, second;
  memcpy(&first, a, size);
  memcpy(&second, b, size);
  memcpy(a, &second, size);
  memcpy(b, &first, size);
}

static inline void item_swap(const struct order *order, char *a, char *b) {
  const size_t size = order->item_size;
  size_t at = 0;
  for (; at + 8 <= size; at += 8)
    word_swap(a + at, b + at, 8);
  for (; at + 4 <= size; at += 4)
    word_swap(a + at, b + at, 4);
  for (; at < size; at++)
    word_swap(a + at, b + at, 1);
}

static void insertion_sort(const struct order *order, char *items, size_t count) {
  const size_t size = order->item_size;
  for (size_t i = 1; i < count; i++)
    for (char *at = items + i * size; at > items && item_before(order, at, at - size); at -= size)
      item_swap(order, at, at - size);
}

static void heap_sift(const struct order *order, char *items, size_t parent, size_t count) {
  const size_t size = order->item_size;
  for (size_t child = parent * 2 + 1; child < count; parent = child, child = child * 2 + 1) {
    if (child + 1 < count && item_before(order, items + child * size, items + (child + 1) * size))
      child++;
    if (!item_before(order, items + parent * size, items + child * size))
      break;
    item_swap(order, items + parent * size, items + child * size);
  }
}

static void heap_sort(const struct order *order, char *items, size_t count) {
  for (size_t parent = count / 2; parent-- > 0;)
    heap_sift(order, items, parent, count);
  while (count-- > 1) {
    item_swap(order, items, items + count * order->item_size);
    heap_sift(order, items, 0, count);
  }
}

/* Splits the items around the median of three of them, and returns where that one ends up. */
static size_t items_partition(const struct order *order, char *items, size_t count) {
  const size_t size = order->item_size;
  item_swap(order, items, items + count / 4 * size);
  item_swap(order, items + size, items + count / 2 * size);
  item_swap(order, items + 2 * size, items + (count - count / 4) * size);
  insertion_sort(order, items, 3);
  item_swap(order, items, items + size);
  for (size_t low = 1, high = count - 1;; low++, high--) {
    while (low <= high && item_before(order, items + low * size, items))
      low++;
    while (low <= high && item_before(order, items, items + high * size))
      high--;
    if (low >= high) {
      item_swap(order, items, items + high * size);
      return high;
    }
    item_swap(order, items + low * size, items + high * size);
  }
}

/* Sorts by quicksort, and changes method once `splits_left` runs out, which shows that the pivots
 * are bad. That also bounds the recursion. */
// NOLINTNEXTLINE(misc-no-recursion)
static void intro_sort(const struct order *order, char *items, size_t count, int splits_left) {
  while (count > INSERTION_SORT_MAX) {
    if (splits_left-- == 0) {
      heap_sort(order, items, count);
      return;
    }
    const size_t pivot = items_partition(order, items, count);
    intro_sort(order, items + (pivot + 1) * order->item_size, count - pivot - 1, splits_left);
    count = pivot;
  }
  insertion_sort(order, items, count);
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *a, const void *b, void *context), void *context) {
  const struct order order = {item_size, compare, context};
  if (count > 1)
    intro_sort(&order, items, count, 2 * (64 - __builtin_clzl(count)));
}

size_t array_count_not_after(const void *items, size_t count, size_t item_size, const void *wanted,
                             int (*compare)(const void *a, const void *b, void *context)) {
  size_t low = 0, high = count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (compare((const char *)items + middle * item_size, wanted, NULL) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static int key_compare(const void *a, const void *b, void *unused) {
  (void)unused;
  return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void array_sort_by_key(void *items, size_t count, size_t item_size) {
  array_sort(items, count, item_size, key_compare, NULL);
}

void array_reverse(uint32_t *items, size_t count) {
  for (size_t i = 0; i < count / 2; i++)
    word_swap((char *)&items[i], (char *)&items[count - 1 - i], sizeof *items);
}
