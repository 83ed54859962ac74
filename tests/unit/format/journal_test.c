#include "format/journal.h"
#include "format/pprof_fields.h"
#include "support/allocation.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum { PLAIN_MAX = 1 << 21 };

/* What a reader makes of a file, whatever its order and however its samples are split. */
struct digest {
  uint64_t items, samples, duration_ns, negative_values;
};

static size_t unpack(const struct buffer *file, uint8_t *plain) {
  if (file->data[0] != 0x1f) {
    const size_t size = ZSTD_decompress(plain, PLAIN_MAX, file->data, file->size);
    assert_false(ZSTD_isError(size));
    return size;
  }
  z_stream stream = {
      .next_in = file->data, .avail_in = file->size, .next_out = plain, .avail_out = PLAIN_MAX};
  assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
  while (stream.avail_in > 0) {
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    inflateReset(&stream);
  }
  inflateEnd(&stream);
  return PLAIN_MAX - stream.avail_out;
}

static uint64_t read_varint(const uint8_t **at) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    value |= (uint64_t)(**at & 0x7f) << shift;
    if (*(*at)++ < 0x80)
      return value;
  }
}

static void digest_sample(const uint8_t *at, const uint8_t *end, struct digest *digest) {
  uint64_t identity = 0;
  uint64_t weight = 0;
  while (at < end) {
    const uint64_t field = read_varint(&at) >> 3;
    const uint64_t size = read_varint(&at);
    if (field != PPROF_SAMPLE_VALUE)
      identity = hash_bytes(at, size, identity);
    for (const uint8_t *next = at; field == PPROF_SAMPLE_VALUE && next < at + size;) {
      const uint64_t value = read_varint(&next);
      digest->negative_values += value >> 63;
      weight = weight * 1000003 + value;
    }
    at += size;
  }
  digest->samples += identity * weight;
}

static struct digest digest_of(const struct buffer *file) {
  static uint8_t plain[PLAIN_MAX];
  const uint8_t *end = plain + unpack(file, plain);
  struct digest digest = {0};
  uint64_t strings = 0;
  for (const uint8_t *at = plain; at < end;) {
    const uint64_t key = read_varint(&at);
    const uint64_t value = read_varint(&at);
    const uint64_t size = (key & 7) != 0 ? value : 0;
    if (key >> 3 == PPROF_SAMPLE)
      digest_sample(at, at + size, &digest);
    else if (key >> 3 == PPROF_DURATION_NS)
      digest.duration_ns = value;
    else
      digest.items +=
          hash_bytes(at, size, key + value + (key >> 3 == PPROF_STRING ? strings++ : 0));
    at += size;
  }
  return digest;
}

/* Returns the size of the fresh encoding. */
static size_t expect_same(const struct journal *journal, const struct profile *profile) {
  struct buffer fresh = {0};
  const bool gzip = journal_bytes(journal)->data[0] == 0x1f;
  assert_int_equal(
      format_encode(profile, gzip ? FORMAT_PPROF_GZIP : FORMAT_PPROF_ZSTD, &fresh, NULL), 0);
  const struct digest expected = digest_of(&fresh);
  const struct digest found = digest_of(journal_bytes(journal));
  assert_memory_equal(&found, &expected, sizeof found);
  const size_t size = fresh.size;
  buffer_free(&fresh);
  return size;
}

static void update(struct journal *journal, const struct profile *profile) {
  assert_int_equal(journal_update(journal, profile, NULL, 0, NULL), 0);
}

TEST(every_update_reads_as_the_profile_and_stays_near_its_size) {
  for (enum format format = FORMAT_PPROF_GZIP; format <= FORMAT_PPROF_ZSTD; format++) {
    struct random random = random_seeded(2);
    struct profile *profile = example_create();
    struct journal *journal = journal_create(format);
    for (int i = 0; i < 200; i++) {
      example_add_random(profile, &random, (int)random_below(&random, i % 2 ? 4 : 200), 500);
      profile->duration_ns += 1000;
      if (i % 50 == 9)
        assert_true(profile_add_comment(profile, "comment %d", i) >= 0);
      update(journal, profile);
      assert_in_range(journal_bytes(journal)->size, 1, 2 * expect_same(journal, profile) + 8192);
    }
    journal_free(journal);
    profile_free(profile);
  }
}

TEST(bursts_are_left_uncompressed_only_while_the_file_is_small) {
  struct profile *profile = example_create();
  struct journal *journal = journal_create(FORMAT_PPROF_GZIP);
  for (int burst = 0; burst < 20; burst++) {
    for (int i = 0; i < 500; i++)
      assert_true(profile_add_comment(profile, "%0100d", burst * 500 + i) >= 0);
    update(journal, profile);
    const size_t fresh_size = expect_same(journal, profile);
    assert_in_range(journal_bytes(journal)->size, burst == 0 ? 50000 : 1,
                    (512 << 10) + 2 * fresh_size);
  }
  journal_free(journal);
  profile_free(profile);
}

TEST(an_update_adds_only_what_changed) {
  struct random random = random_seeded(3);
  struct profile *profile = example_create();
  struct journal *journal = journal_create(FORMAT_PPROF_GZIP);
  example_add_random(profile, &random, 1000, 1000);
  example_add(profile, "main>work", NULL, 1);
  update(journal, profile);
  const size_t size = journal_bytes(journal)->size;
  update(journal, profile);
  assert_int_equal(journal_bytes(journal)->size, size);
  example_add(profile, "main>work", NULL, 1);
  update(journal, profile);
  assert_in_range(journal_bytes(journal)->size, size + 24, size + 48);
  journal_free(journal);
  profile_free(profile);
}

TEST(a_fallen_value_and_an_altered_mapping_reach_the_file) {
  struct profile *profile = example_create();
  struct journal *journal = journal_create(FORMAT_PPROF_GZIP);
  example_add(profile, "main", NULL, 10);
  update(journal, profile);
  example_add(profile, "main", NULL, -4);
  update(journal, profile);
  expect_same(journal, profile);
  profile->mappings.items[0].has_filenames = true;
  update(journal, profile);
  expect_same(journal, profile);
  journal_free(journal);
  profile_free(profile);
}

TEST(an_extra_sample_holds_for_one_update) {
  struct profile *profile = example_create();
  struct journal *journal = journal_create(FORMAT_PPROF_ZSTD);
  const struct journal_extra extra = {
      .location = profile_add_named_location(profile, PROFILE_FRAME_UNSAMPLED), .values = {1, 70}};
  struct profile *with_extra = profile_copy(profile);
  example_add(with_extra, PROFILE_FRAME_UNSAMPLED, NULL, 70);
  assert_int_equal(journal_update(journal, profile, &extra, 1, NULL), 0);
  expect_same(journal, with_extra);
  update(journal, profile);
  expect_same(journal, profile);
  journal_free(journal);
  profile_free(with_extra);
  profile_free(profile);
}

/* Tells whether the update made as many as `nth` allocations. */
static bool survives_failure(enum format format, long nth, bool start_over) {
  struct random random = random_seeded(4);
  struct profile *profile = example_create();
  struct journal *journal = journal_create(format);
  example_add_random(profile, &random, 10, 300);
  update(journal, profile);
  struct profile *before = profile_copy(profile);
  example_add_random(profile, &random, 300, 300);
  profile->mappings.items[0].has_filenames = start_over;
  allocation_fail_nth(nth);
  const int result = journal_update(journal, profile, NULL, 0, NULL);
  const bool failed = allocation_failed();
  assert_int_equal(result, failed ? -ENOMEM : 0);
  expect_same(journal, failed ? before : profile);
  update(journal, profile);
  expect_same(journal, profile);
  journal_free(journal);
  profile_free(before);
  profile_free(profile);
  return failed;
}

TEST(a_failed_update_keeps_the_old_file_and_the_next_catches_up) {
  const long live = allocation_live_count();
  for (int i = 0; i < 4; i++) {
    long nth = 1;
    while (survives_failure(i % 2 ? FORMAT_PPROF_ZSTD : FORMAT_PPROF_GZIP, nth, i >= 2))
      nth++;
    assert_true(nth > 3);
  }
  assert_int_equal(allocation_live_count(), live);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_update_reads_as_the_profile_and_stays_near_its_size),
      cmocka_unit_test(bursts_are_left_uncompressed_only_while_the_file_is_small),
      cmocka_unit_test(an_update_adds_only_what_changed),
      cmocka_unit_test(a_fallen_value_and_an_altered_mapping_reach_the_file),
      cmocka_unit_test(an_extra_sample_holds_for_one_update),
      cmocka_unit_test(a_failed_update_keeps_the_old_file_and_the_next_catches_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
