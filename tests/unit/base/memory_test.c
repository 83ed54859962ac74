#include "base/arena.h"
#include "base/lock.h"
#include "base/memory.h"
#include "support/random.h"
#include "support/unit.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { BLOCKS = 64, THREADS = 4, ROUNDS = 4000 };

static bool bytes_are(const unsigned char *bytes, size_t size, unsigned char value) {
  return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Returns its argument, a struct random, if every block behaved. */
static void *heap_churn(void *random) {
  unsigned char *blocks[BLOCKS] = {0}, marks[BLOCKS] = {0};
  size_t sizes[BLOCKS] = {0};
  bool sound = true;
  for (int round = 0; round < ROUNDS && sound; round++) {
    const size_t i = random_below(random, BLOCKS);
    const size_t size = random_below(random, (size_t)2 << random_below(random, 18));
    sound = bytes_are(blocks[i], sizes[i], marks[i]);
    size_t known = size;
    if (random_below(random, 2) == 0) {
      memory_free(blocks[i]);
      blocks[i] = memory_alloc(size);
      marks[i] = 0;
    } else {
      blocks[i] = memory_resize(blocks[i], size);
      known = size < sizes[i] ? size : sizes[i];
    }
    if (blocks[i] == NULL)
      return NULL;
    sound = sound && (uintptr_t)blocks[i] % 16 == 0 && bytes_are(blocks[i], known, marks[i]);
    sizes[i] = size;
    marks[i] = (unsigned char)random_next(random);
    memset(blocks[i], marks[i], size);
  }
  for (size_t i = 0; i < BLOCKS; i++)
    memory_free(blocks[i]);
  return sound ? random : NULL;
}

TEST(blocks_are_zeroed_aligned_and_keep_their_bytes_among_threads) {
  pthread_t threads[THREADS];
  struct random randoms[THREADS];
  void *results[THREADS];
  for (int i = 0; i < THREADS; i++) {
    randoms[i] = random_seeded(i);
    assert_int_equal(pthread_create(&threads[i], NULL, heap_churn, &randoms[i]), 0);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], &results[i]);
  for (int i = 0; i < THREADS; i++)
    assert_non_null(results[i]);
}

TEST(an_impossible_size_fails_and_keeps_the_old_block) {
  assert_null(memory_alloc(SIZE_MAX));
  unsigned char *block = memory_alloc(100000);
  memset(block, 7, 100000);
  assert_null(memory_resize(block, SIZE_MAX - 8));
  assert_true(bytes_are(block, 100000, 7));
  memory_free(block);
}

TEST(arena_blocks_stay_put_as_it_grows) {
  struct arena arena = {0};
  const char *first = arena_copy_text(&arena, "first and more", 5);
  for (size_t size = 0; size < 3000000; size = size * 3 + 1) {
    unsigned char *block = arena_alloc(&arena, size);
    assert_true(block != NULL && (uintptr_t)block % 8 == 0 && bytes_are(block, size, 0));
    memset(block, 0xff, size);
  }
  assert_null(arena_alloc(&arena, SIZE_MAX));
  assert_string_equal(first, "first");
  arena_free(&arena);
}

TEST(a_wait_that_times_out_keeps_errno) {
  _Atomic uint32_t word = 0;
  errno = EDOM;
  futex_wait(&word, 0, 1000);
  assert_int_equal(errno, EDOM);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_are_zeroed_aligned_and_keep_their_bytes_among_threads),
      cmocka_unit_test(an_impossible_size_fails_and_keeps_the_old_block),
      cmocka_unit_test(arena_blocks_stay_put_as_it_grows),
      cmocka_unit_test(a_wait_that_times_out_keeps_errno),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
