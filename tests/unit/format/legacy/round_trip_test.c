/* Random profiles keep their stacks, values and mappings through each format of addresses. */
#include "format/legacy/entries.h"
#include "format/legacy/memory_map.h"
#include "format/legacy/writers.h"
#include "format/load.h"
#include "support/random.h"
#include "support/unit.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum { ROUNDS = 40, DEPTH_MAX = 30, MODULE_BYTES = 1 << 16, PERIOD_NS = 250000 };

static const char *const CPU_TYPES[] = {"samples", "count", "cpu", "nanoseconds", NULL};
static const char *const HEAP_TYPES[] = {"alloc_objects", "count",         "alloc_space",
                                         "bytes",         "inuse_objects", "count",
                                         "inuse_space",   "bytes",         NULL};
static const char *const CONTENTION_TYPES[] = {"contentions", "count", "delay", "nanoseconds",
                                               NULL};
static const char *const THREAD_TYPES[] = {"thread", "count", NULL};

/* Addresses are even, so that no return address equals a leaf. */
static struct profile *profile_draw(struct random *random, const char *const *types,
                                    uint64_t base) {
  static const char *const PATHS[] = {"/opt/my tools/server", "/lib/libone.so.1", "[vdso]"};
  struct profile *profile = profile_create();
  for (; *types != NULL; types += 2)
    profile_add_type(profile, types[0], types[1]);
  profile_set_period(profile, "cpu", "nanoseconds", PERIOD_NS);
  for (size_t i = 0; i < COUNT_OF(PATHS); i++)
    profile_add_mapping(profile, &(struct mapping){.start = base - i * MODULE_BYTES,
                                                   .limit = base - i * MODULE_BYTES + MODULE_BYTES,
                                                   .file_offset = random_below(random, 9) << 12,
                                                   .path = profile_add_string(profile, PATHS[i])});
  for (uint64_t left = 1 + random_below(random, 60); left > 0; left--) {
    uint32_t stack[DEPTH_MAX];
    const size_t depth = 1 + random_below(random, DEPTH_MAX);
    for (size_t i = 0; i < depth; i++) {
      const uint32_t module = random_below(random, COUNT_OF(PATHS) + 1);
      const uint64_t address =
          base - (uint64_t)module * MODULE_BYTES + 2 * random_below(random, 40);
      stack[i] = profile_add_location(
          profile, module < COUNT_OF(PATHS) ? module : PROFILE_NO_MAPPING, address, NULL, 0);
    }
    const int64_t count = 1 + (int64_t)random_below(random, 9);
    const int64_t values[] = {count, count * PERIOD_NS, count / 2, count / 2 * 48};
    profile_add_sample(profile, stack, depth, 0, values);
  }
  return profile;
}

/* Frees both. */
static void assert_reads_back(struct profile *expected, struct buffer *file) {
  struct profile *actual;
  struct error error, warning;
  if (load_memory("file", file->data, file->size, &(struct load_options){.warning = &warning},
                  &actual, &error) < 0)
    fail_msg("%s", error.text);
  assert_string_equal(warning.text, "");
  assert_int_equal(actual->type_count, expected->type_count);
  for (uint32_t i = 0; i < expected->type_count; i++)
    assert_string_equal(profile_string(actual, actual->types[i].type),
                        profile_string(expected, expected->types[i].type));
  assert_int_equal(actual->mappings.count, expected->mappings.count);
  for (size_t i = 0; i < expected->mappings.count; i++) {
    const struct mapping *a = &actual->mappings.items[i], *b = &expected->mappings.items[i];
    assert_true(a->start == b->start && a->limit == b->limit && a->file_offset == b->file_offset);
    assert_string_equal(profile_string(actual, a->path), profile_string(expected, b->path));
  }
  assert_int_equal(actual->samples.count, expected->samples.count);
  assert_memory_equal(actual->values.items, expected->values.items,
                      expected->values.count * sizeof(int64_t));
  assert_int_equal(actual->frames.count, expected->frames.count);
  for (size_t i = 0; i < expected->frames.count; i++) {
    const struct location *a = &actual->locations.items[actual->frames.items[i]];
    const struct location *b = &expected->locations.items[expected->frames.items[i]];
    assert_int_equal(a->address, b->address);
    assert_int_equal(a->mapping, b->mapping);
  }
  profile_free(actual);
  profile_free(expected);
  buffer_free(file);
}

TEST(cpu_profiles_survive_both_word_sizes_and_byte_orders) {
  struct random random = random_seeded(1);
  for (int round = 0; round < 4 * ROUNDS; round++) {
    const struct legacy_layout layout = {round & 1 ? 4 : 8, round & 2};
    struct profile *profile =
        profile_draw(&random, CPU_TYPES, layout.word_bytes == 4 ? 0xf7000000 : 0xffff7f0000000000);
    struct buffer file = {0};
    assert_int_equal(legacy_cpu_write(profile, layout, &file, NULL), 0);
    assert_int_equal(
        file.data[layout.is_big_endian ? 2 * layout.word_bytes - 1 : layout.word_bytes], 3);
    assert_reads_back(profile, &file);
  }
}

TEST(heap_profiles_survive) {
  struct random random = random_seeded(2);
  for (int round = 0; round < ROUNDS; round++) {
    struct profile *profile = profile_draw(&random, HEAP_TYPES, 0x7f0000000000);
    struct buffer file = {0};
    assert_int_equal(legacy_heap_write(profile, &file, NULL), 0);
    assert_reads_back(profile, &file);
  }
}

static void stack_put(struct buffer *out, const struct profile *profile, size_t sample,
                      bool has_exact_leaf) {
  for (uint32_t i = 0; i < profile->samples.items[sample].depth; i++)
    buffer_printf(out, " 0x%" PRIx64,
                  profile->locations.items[profile_frames(profile, sample)[i]].address +
                      (i > 0 || !has_exact_leaf));
  buffer_putc(out, '\n');
}

static void check_text(const char *const *types, const char *header,
                       void (*put)(struct buffer *, const struct profile *, size_t)) {
  struct random random = random_seeded(3);
  for (int round = 0; round < ROUNDS; round++) {
    struct profile *profile = profile_draw(&random, types, 0x7f0000000000);
    struct buffer file = {0};
    buffer_puts(&file, header);
    for (size_t sample = 0; sample < profile->samples.count; sample++)
      put(&file, profile, sample);
    buffer_puts(&file, round % 2 ? "--- Memory map: ---\n" : "MAPPED_LIBRARIES:\n");
    memory_map_write(profile, &file);
    assert_reads_back(profile, &file);
  }
}

static void jemalloc_put(struct buffer *out, const struct profile *profile, size_t sample) {
  const int64_t *values = profile_values(profile, sample);
  buffer_putc(out, '@');
  stack_put(out, profile, sample, false);
  for (const char *thread = "*0"; *thread != '\0'; thread++)
    buffer_printf(out, "  t%c: %" PRId64 ": %" PRId64 " [%" PRId64 ": %" PRId64 "]\n", *thread,
                  values[2], values[3], values[0], values[1]);
}

static void contention_put(struct buffer *out, const struct profile *profile, size_t sample) {
  const int64_t *values = profile_values(profile, sample);
  buffer_printf(out, "%" PRId64 " %" PRId64 " @", 2 * values[1], values[0]);
  stack_put(out, profile, sample, false);
}

static void count_put(struct buffer *out, const struct profile *profile, size_t sample) {
  buffer_printf(out, "%" PRId64 " @", *profile_values(profile, sample));
  stack_put(out, profile, sample, false);
}

static void thread_put(struct buffer *out, const struct profile *profile, size_t sample) {
  for (int64_t i = 0; i < *profile_values(profile, sample); i++) {
    buffer_puts(out, "--- Thread 7f00 (name: worker/12) stack: ---\n");
    if (i % 3 == 0)
      stack_put(out, profile, sample, true);
    else
      buffer_puts(out, "  [same as previous thread]\n");
  }
}

TEST(jemalloc_dumps_survive) {
  check_text(HEAP_TYPES, "heap_v2/1\n  t*: 5: 5 [9: 9]\n", jemalloc_put);
}

TEST(contention_survives) {
  check_text(CONTENTION_TYPES, "--- mutex:\ncycles/second=2000000000\n", contention_put);
}

TEST(counts_survive) { check_text(THREAD_TYPES, "thread profile: total 1\n", count_put); }
TEST(threads_survive) { check_text(THREAD_TYPES, "--- threadz 1 ---\n", thread_put); }

TEST(the_unsampling_factor_agrees_with_libm) {
  struct random random = random_seeded(4);
  for (int round = 0; round < 100000; round++) {
    const int64_t count = 1 + (int64_t)random_below(&random, 100);
    const int64_t bytes = 1 + (int64_t)random_below(&random, 2ULL << random_below(&random, 34));
    const double exact = -1 / expm1(-(double)bytes / (double)count / 524288);
    assert_true(fabs(unsample_factor(count, bytes, 524288) / exact - 1) < 1e-14);
  }
}

TEST(time_short_of_a_period_carries_to_the_next_stack) {
  struct profile *profile = profile_create(), *actual;
  profile_add_type(profile, "cpu", "nanoseconds");
  profile_set_period(profile, "cpu", "nanoseconds", 1000);
  for (uint64_t i = 1; i <= 100; i++) {
    const uint32_t leaf = profile_add_location(profile, PROFILE_NO_MAPPING, i, NULL, 0);
    profile_add_sample(profile, &leaf, 1, 0, &(int64_t){300});
  }
  struct buffer file = {0};
  assert_int_equal(legacy_cpu_write(profile, LEGACY_NATIVE_LAYOUT, &file, NULL), 0);
  assert_int_equal(load_bytes("file", file.data, file.size, &actual, NULL), 0);
  assert_int_equal(actual->samples.count, 30);
  profile_free(actual);
  profile_free(profile);
  buffer_free(&file);
}

TEST(writers_refuse_what_their_format_cannot_hold) {
  struct random random = random_seeded(5);
  struct profile *cpu = profile_draw(&random, CPU_TYPES, 0x7f0000000000);
  struct profile *heap = profile_draw(&random, HEAP_TYPES, 0x7f0000000000);
  struct buffer file = {0};
  assert_int_equal(legacy_cpu_write(cpu, (struct legacy_layout){4, false}, &file, NULL), -ERANGE);
  assert_int_equal(legacy_cpu_write(heap, LEGACY_NATIVE_LAYOUT, &file, NULL), -EINVAL);
  assert_int_equal(legacy_heap_write(cpu, &file, NULL), -EINVAL);
  profile_free(cpu);
  profile_free(heap);
  buffer_free(&file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cpu_profiles_survive_both_word_sizes_and_byte_orders),
      cmocka_unit_test(heap_profiles_survive),
      cmocka_unit_test(jemalloc_dumps_survive),
      cmocka_unit_test(contention_survives),
      cmocka_unit_test(counts_survive),
      cmocka_unit_test(threads_survive),
      cmocka_unit_test(the_unsampling_factor_agrees_with_libm),
      cmocka_unit_test(time_short_of_a_period_carries_to_the_next_stack),
      cmocka_unit_test(writers_refuse_what_their_format_cannot_hold),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
