/* Every record reaches the reader once and intact, or is counted as lost. ring_races.sh runs the
 * same tests under ThreadSanitizer. */
#include "signal/ring.h"
#include "support/random.h"
#include "support/unit.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { WRITERS = 16, RECORDS_PER_WRITER = 4000, RECORDS = WRITERS * RECORDS_PER_WRITER };
enum { LARGEST_SLOT = 10 << 10, BODY_WORDS = 6 };

/* The last word of its slot repeats `id`, which shows up slots that overlap. */
struct record {
  uint64_t id, body[BODY_WORDS];
};

static struct {
  struct ring *ring;
  uint8_t arrived[RECORDS], refused[RECORDS];
  size_t damaged;
  _Atomic int writers_running;
} world;

static int make_ring(void **state __attribute__((unused))) {
  memset(&world, 0, sizeof world);
  world.ring = aligned_alloc(64, ring_size());
  if (world.ring != NULL)
    memset(world.ring, 0, sizeof *world.ring);
  return world.ring == NULL;
}

static int free_ring(void **state __attribute__((unused))) {
  free(world.ring);
  return 0;
}

static uint64_t weight_ns(uint64_t id) { return 1000 + id; }

static uint64_t *last_word(const struct ring_slot *slot) {
  return (uint64_t *)((uint8_t *)slot->data + slot->capacity) - 1;
}

static struct record record_of(uint64_t id) {
  struct record record = {.id = id};
  for (size_t i = 0; i < BODY_WORDS; i++)
    record.body[i] = hash_word(id * BODY_WORDS + i);
  return record;
}

static bool begin_record(uint64_t id, size_t size, struct ring_slot *slot) {
  if (!ring_claim(world.ring, size, slot)) {
    world.refused[id]++;
    ring_count_lost(world.ring, weight_ns(id));
    return false;
  }
  *(struct record *)slot->data = record_of(id);
  *last_word(slot) = slot->capacity >= size ? id : ~id;
  return true;
}

static void write_record(uint64_t id, size_t size) {
  struct ring_slot slot;
  if (begin_record(id, size, &slot))
    ring_publish(world.ring, &slot);
}

static void read_record(const struct ring_slot *slot, void *context __attribute__((unused))) {
  const uint64_t id = *last_word(slot);
  const struct record expected = record_of(id);
  if (id < RECORDS && memcmp(slot->data, &expected, sizeof expected) == 0)
    world.arrived[id]++;
  else
    world.damaged++;
}

static size_t drain(void) { return ring_drain(world.ring, read_record, NULL); }

static size_t random_size(struct random *random) {
  return 1 + random_below(random, (size_t)LARGEST_SLOT >> random_below(random, 4));
}

static void assert_all_accounted_for(size_t records) {
  uint64_t lost_count = 0;
  uint64_t lost_ns = 0;
  assert_int_equal(world.damaged, 0);
  for (size_t id = 0; id < records; id++) {
    assert_int_equal(world.arrived[id] + world.refused[id], 1);
    lost_count += world.refused[id];
    lost_ns += world.refused[id] * weight_ns(id);
  }
  assert_int_equal(world.ring->lost_count, lost_count);
  assert_int_equal(world.ring->lost_ns, lost_ns);
}

TEST(any_order_of_claims_publishes_and_drains_accounts_for_every_record) {
  enum { MOST_OPEN = 40 };
  struct random random = random_seeded(1);
  struct ring_slot open[MOST_OPEN];
  size_t open_count = 0;
  size_t published = 0;
  for (uint64_t id = 0; id < RECORDS || open_count > 0;) {
    if (id < RECORDS && open_count < MOST_OPEN && random_below(&random, 2) == 0) {
      open_count += begin_record(id++, random_size(&random), &open[open_count]);
    } else if (open_count > 0) {
      const size_t chosen = random_below(&random, open_count);
      ring_publish(world.ring, &open[chosen]);
      open[chosen] = open[--open_count];
      published++;
    }
    if (random_below(&random, 3000) == 0) {
      assert_int_equal(drain(), published);
      published = 0;
    }
  }
  assert_int_equal(drain(), published);
  assert_all_accounted_for(RECORDS);
  assert_in_range(world.ring->lost_count, 1, RECORDS / 2);
}

TEST(slots_tile_the_memory_and_all_come_back_after_a_drain) {
  for (int round = 0; round < 2; round++) {
    const uint8_t *next = world.ring->memory;
    size_t count = 0;
    for (struct ring_slot slot; ring_claim(world.ring, 1, &slot); count++) {
      assert_ptr_equal(slot.data, next);
      next += slot.capacity;
      *last_word(&slot) = 0;
      *(struct record *)slot.data = record_of(0);
      ring_publish(world.ring, &slot);
    }
    assert_ptr_equal(next, (uint8_t *)world.ring + ring_size());
    assert_int_equal(drain(), count);
    assert_int_equal(drain(), 0);
  }
}

TEST(a_claim_takes_a_larger_slot_but_never_a_smaller_one) {
  struct ring_slot slot;
  assert_false(ring_claim(world.ring, LARGEST_SLOT + 1, &slot));
  size_t previous = 2000;
  while (ring_claim(world.ring, 2000, &slot)) {
    assert_in_range(slot.capacity, previous, LARGEST_SLOT);
    previous = slot.capacity;
  }
  assert_int_equal(previous, LARGEST_SLOT);
  assert_true(ring_claim(world.ring, 100, &slot));
}

TEST(the_reader_is_woken_long_before_the_ring_is_full) {
  struct ring_slot slot;
  size_t quiet = 0;
  size_t waking = 0;
  while (ring_claim(world.ring, 1, &slot))
    *(ring_publish(world.ring, &slot) ? &waking : &quiet) += 1;
  assert_in_range(quiet, 1, waking / 4);
}

static void *write_share(void *number) {
  struct random random = random_seeded((uintptr_t)number);
  for (uint64_t i = 0; i < RECORDS_PER_WRITER; i++) {
    struct ring_slot slot;
    if (!begin_record((uintptr_t)number * RECORDS_PER_WRITER + i, random_size(&random), &slot))
      continue;
    if (random_below(&random, 200) == 0)
      sched_yield();
    ring_publish(world.ring, &slot);
  }
  /* Relaxed, so that only the ring orders the records. */
  atomic_fetch_sub_explicit(&world.writers_running, 1, memory_order_relaxed);
  return NULL;
}

static void run_writers(int count) {
  pthread_t threads[WRITERS];
  world.writers_running = count;
  for (int i = 0; i < count; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, write_share, (void *)(uintptr_t)i), 0);
  while (atomic_load_explicit(&world.writers_running, memory_order_relaxed) > 0)
    if (drain() == 0)
      sched_yield();
  for (int i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  drain();
}

TEST(many_writers_account_for_every_record) {
  run_writers(WRITERS);
  assert_all_accounted_for(RECORDS);
  assert_true(world.ring->lost_count < RECORDS);
}

TEST(a_stalled_writer_stalls_nobody) {
  enum { STALLED = (WRITERS - 1) * RECORDS_PER_WRITER };
  struct ring_slot stalled;
  assert_true(begin_record(STALLED, 1, &stalled));
  run_writers(WRITERS - 1);
  assert_all_accounted_for(STALLED);
  for (uint64_t id = STALLED + 1; id < RECORDS; id++) {
    write_record(id, 1);
    assert_int_equal(drain(), 1);
  }
  assert_int_equal(world.arrived[STALLED], 0);
  ring_publish(world.ring, &stalled);
  assert_int_equal(drain(), 1);
  assert_all_accounted_for(RECORDS);
}

#define RING_TEST(name) cmocka_unit_test_setup_teardown(name, make_ring, free_ring)

int main(void) {
  const struct CMUnitTest tests[] = {
      RING_TEST(any_order_of_claims_publishes_and_drains_accounts_for_every_record),
      RING_TEST(slots_tile_the_memory_and_all_come_back_after_a_drain),
      RING_TEST(a_claim_takes_a_larger_slot_but_never_a_smaller_one),
      RING_TEST(the_reader_is_woken_long_before_the_ring_is_full),
      RING_TEST(many_writers_account_for_every_record),
      RING_TEST(a_stalled_writer_stalls_nobody),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
