#include "base/array.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"
#include "support/allocation.h"
#include "support/random.h"
#include "support/unit.h"

#include <string.h>

static int bytes_compare(const void *a, const void *b, void *size) {
  return memcmp(a, b, *(size_t *)size);
}

TEST(sorting_agrees_with_qsort_for_any_item_size) {
  static unsigned char ours[300 * 21], theirs[sizeof(ours)];
  struct random random = random_seeded(1);
  for (int round = 0; round < 1000; round++) {
    size_t size = 1 + random_below(&random, 21);
    const size_t count = random_below(&random, 300), spread = 1 + random_below(&random, 20);
    for (size_t i = 0; i < count * size; i++)
      ours[i] = theirs[i] = (unsigned char)random_below(&random, spread);
    array_sort(ours, count, size, bytes_compare, &size);
    qsort_r(theirs, count, size, bytes_compare, &size);
    assert_memory_equal(ours, theirs, count * size);
  }
}

enum { RANKED = 4096 };

/* Ranks items as late as it can, which gives any quicksort its worst pivots. */
struct lazy_order {
  int ranks[RANKED]; /* RANKED until decided */
  int next_rank, likely_pivot, comparisons;
};

static int lazy_compare(const void *first, const void *second, void *context) {
  struct lazy_order *order = context;
  const int a = *(const int *)first, b = *(const int *)second;
  order->comparisons++;
  if (order->ranks[a] == RANKED && order->ranks[b] == RANKED)
    order->ranks[a == order->likely_pivot ? a : b] = order->next_rank++;
  if (order->ranks[a] == RANKED)
    order->likely_pivot = a;
  else if (order->ranks[b] == RANKED)
    order->likely_pivot = b;
  return order->ranks[a] - order->ranks[b];
}

TEST(sorting_the_worst_order_is_not_quadratic) {
  static struct lazy_order order;
  static int items[RANKED];
  for (int i = 0; i < RANKED; i++) {
    items[i] = i;
    order.ranks[i] = RANKED;
  }
  array_sort(items, RANKED, sizeof(*items), lazy_compare, &order);
  assert_in_range(order.comparisons, RANKED, 5 * RANKED * 12);
  for (int i = 1; i < RANKED; i++)
    assert_true(order.ranks[items[i - 1]] <= order.ranks[items[i]]);
}

TEST(an_array_that_cannot_grow_is_unchanged) {
  ARRAY(int) array = {0};
  assert_true(ARRAY_PUSH(&array, 42));
  assert_false(ARRAY_RESERVE(&array, SIZE_MAX));
  assert_false(ARRAY_RESERVE(&array, SIZE_MAX / 2));
  allocation_fail_nth(1);
  assert_false(ARRAY_RESERVE(&array, 1000));
  assert_true(array.count == 1 && array.items[0] == 42);
  memory_free(array.items);
}

TEST(a_buffer_formats_text_of_any_length) {
  for (int width = 1; width < 300; width++) {
    struct buffer buffer = {0};
    buffer_puts(&buffer, "<");
    buffer_printf(&buffer, "%*d", width, 7);
    buffer_putc(&buffer, '>');
    assert_int_equal(buffer.size, width + 2);
    assert_memory_equal(buffer.data + width, "7>", 2);
    buffer_free(&buffer);
  }
}

TEST(a_buffers_failure_sticks) {
  struct buffer buffer = {0};
  buffer_putc(&buffer, 'a');
  allocation_fail_nth(1);
  buffer_printf(&buffer, "%1000d", 1);
  buffer_putc(&buffer, 'b');
  assert_true(buffer.failed);
  assert_int_equal(buffer.size, 1);
  buffer_free(&buffer);
}

TEST(a_hash_depends_on_every_byte_the_size_and_the_seed) {
  unsigned char bytes[70] = {0};
  for (size_t size = 1; size <= sizeof(bytes); size++) {
    const uint64_t hash = hash_bytes(bytes, size, 0);
    assert_int_not_equal(hash, hash_bytes(bytes, size - 1, 0));
    assert_int_not_equal(hash, hash_bytes(bytes, size, 1));
    for (size_t i = 0; i < size; i++) {
      bytes[i] = 1;
      assert_int_not_equal(hash, hash_bytes(bytes, size, 0));
      bytes[i] = 0;
    }
  }
}

TEST(an_index_yields_every_item_of_a_hash) {
  struct hash_index index = {0};
  for (uint32_t item = 0; item < 3000; item++)
    assert_true(hash_index_add(&index, hash_word(item / 3), item));
  for (uint32_t key = 0; key < 1100; key++) {
    int found = 0;
    for (uint32_t probe = 0, item; hash_index_next(&index, hash_word(key), &probe, &item);)
      found += item / 3 == key;
    assert_int_equal(found, key < 1000 ? 3 : 0);
  }
  hash_index_free(&index);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sorting_agrees_with_qsort_for_any_item_size),
      cmocka_unit_test(sorting_the_worst_order_is_not_quadratic),
      cmocka_unit_test(an_array_that_cannot_grow_is_unchanged),
      cmocka_unit_test(a_buffer_formats_text_of_any_length),
      cmocka_unit_test(a_buffers_failure_sticks),
      cmocka_unit_test(a_hash_depends_on_every_byte_the_size_and_the_seed),
      cmocka_unit_test(an_index_yields_every_item_of_a_hash),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
