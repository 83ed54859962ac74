#include "format/load.h"

#include "format/compress.h"
#include "format/format.h"
#include "format/pprof_writer.h"
#include "support/allocation.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The strings "", "a" and "b", and one sample type. */
#define HEAD "\x32\0\x32\1a\x32\1b\x0a\2\x08\1"
#define LOAD_LITERAL(text, out)                                                                    \
  load_bytes("x.prof", (const uint8_t *)(text), sizeof(text) - 1, out, &error)
#define EXPECT_REFUSED(text, cause)                                                                \
  expect_refused(LOAD_LITERAL(text, &(struct profile *){0}), cause)

static const enum format PACKINGS[] = {FORMAT_PPROF_GZIP, FORMAT_PPROF_ZSTD};
static struct error error;

static void expect_refused(int result, const char *cause) {
  assert_int_equal(result, -EBADMSG);
  if (strstr(error.text, cause) == NULL || strstr(error.text, "x.prof") == NULL)
    fail_msg("no '%s' in: %s", cause, error.text);
}

static struct buffer example_bytes(int count) {
  struct random random = random_seeded(1);
  struct profile *profile = example_create();
  struct buffer plain = {0};
  example_add(profile, "main>work", "worker", -7);
  example_add_mapped(profile, 5, 6);
  example_add_random(profile, &random, count, count);
  pprof_write(profile, &plain);
  profile_free(profile);
  return plain;
}

static void what_was_written_is_read_back_from_several_members(void **state) {
  (void)state;
  struct buffer plain = example_bytes(30000);
  for (size_t i = 0; i < COUNT_OF(PACKINGS); i++) {
    struct buffer packed = {0};
    struct buffer again = {0};
    struct profile *profile;
    const struct buffer parts[] = {{.data = plain.data, .size = 99},
                                   {.data = plain.data + 99, .size = plain.size - 99}};
    for (size_t part = 0; part < COUNT_OF(parts); part++)
      assert_int_equal(compress_append(PACKINGS[i], &parts[part], &packed, NULL), 0);
    assert_int_equal(load_bytes("x.prof", packed.data, packed.size, &profile, &error), 0);
    pprof_write(profile, &again);
    assert_int_equal(again.size, plain.size);
    assert_memory_equal(again.data, plain.data, plain.size);
    profile_free(profile);
    expect_refused(load_bytes("x.prof", packed.data, packed.size - 1, &profile, &error),
                   "cut short");
    buffer_free(&packed);
    buffer_free(&again);
  }
  buffer_free(&plain);
}

static void sparse_ids_any_order_and_unpacked_numbers_are_accepted(void **state) {
  (void)state;
  struct profile *profile;
  struct buffer text = {0};
  assert_int_equal(LOAD_LITERAL("\x12\6\x08\x09\x08\x07\x10\5" /* a sample at 9, called from 7 */
                                "\x22\x08\x08\x09\x18\1\x22\2\x08\x20" /* these share an address */
                                "\x22\x08\x08\x07\x18\1\x22\2\x08\x30"
                                "\x2a\4\x08\x20\x10\1\x2a\4\x08\x30\x18\2"
                                "\xa5\6wxyz" HEAD, /* an unknown field */
                                &profile),
                   0);
  assert_int_equal(folded_write(profile, &text, NULL), 0);
  example_expect_text(&text, "b;a 5\n");
  profile_free(profile);
}

static void each_fault_is_named_with_its_place(void **state) {
  (void)state;
  EXPECT_REFUSED("", "empty");
  EXPECT_REFUSED("some prose\n", "not in a format");
  EXPECT_REFUSED("\x32\0", "without a sample type");
  EXPECT_REFUSED("\x32\1a", "first string");
  EXPECT_REFUSED(HEAD "\x12\x7f", "byte 12: a field is cut short");
  EXPECT_REFUSED(HEAD "\x12\4\x08\1\x10\1", "byte 12: there is no location with id 1");
  EXPECT_REFUSED(HEAD "\x12\0", "0 values for 1 types");
  EXPECT_REFUSED(HEAD "\x12\6\x10\1\x1a\2\x08\3", "string 3 is past");
  EXPECT_REFUSED(HEAD "\x22\4\x08\1\x10\2", "no mapping with id 2");
  EXPECT_REFUSED(HEAD "\x22\4\x08\1\x22\0", "no function with id 0");
  EXPECT_REFUSED(HEAD "\x2a\0", "a function has no id");
  EXPECT_REFUSED(HEAD "\x2a\2\x08\5\x2a\2\x08\5", "byte 16: a second function has id 5");
  EXPECT_REFUSED(HEAD "\x48\1\x48\1", "a second profile");
  EXPECT_REFUSED(HEAD "\x10\1", "field 2 has the wrong encoding");
  assert_int_equal(load_file("/no/such.prof", &(struct profile *){0}, &error), -ENOENT);
  assert_int_equal(load_file("/", &(struct profile *){0}, &error), -EISDIR);
}

static void unpacking_stops_at_the_limit(void **state) {
  (void)state;
  static uint8_t zeros[4 << 20];
  for (size_t i = 0; i < COUNT_OF(PACKINGS); i++) {
    struct buffer packed = {0};
    struct buffer out = {0};
    compress_append(PACKINGS[i], &(struct buffer){.data = zeros, .size = sizeof zeros}, &packed,
                    NULL);
    assert_int_equal(decompress(packed.data, packed.size, 1, &out, NULL), -EFBIG);
    assert_true(out.size < 2 << 20);
    buffer_free(&out);
    assert_int_equal(decompress(packed.data, packed.size, 4, &out, NULL), 0);
    assert_int_equal(out.size, sizeof zeros);
    buffer_free(&out);
    buffer_free(&packed);
  }
}

static void damaged_bytes_are_refused_or_give_a_usable_profile(void **state) {
  (void)state;
  struct random random = random_seeded(2);
  struct buffer plain = example_bytes(5);
  const long live = allocation_live_count();
  for (int round = 0; round < 10000; round++) {
    struct buffer copy = {0};
    struct profile *profile = NULL;
    buffer_append(&copy, plain.data, plain.size);
    for (int i = 0; i <= round % 3; i++)
      copy.data[random_below(&random, copy.size)] =
          (uint8_t)(random_next(&random) >> (56 + round % 6));
    const int result = load_bytes("x.prof", copy.data, copy.size, &profile, &error);
    assert_int_equal(result == 0 ? folded_write(profile, &copy, NULL) : result + EBADMSG, 0);
    profile_free(profile);
    buffer_free(&copy);
  }
  assert_int_equal(allocation_live_count(), live);
  buffer_free(&plain);
}

static int fixture_load(const char *name, struct profile **out) {
  char path[4096];
  snprintf(path, sizeof path, "%s/tests/fixtures/%s", getenv("SRCDIR"), name);
  return load_file(path, out, &error);
}

static void a_failed_allocation_is_reported_and_leaks_nothing(void **state) {
  (void)state;
  static const char *const names[] = {"cpu.prof", "cpu.zst"};
  const long live = allocation_live_count();
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    for (long nth = 1, result = -1; result != 0; nth++) {
      struct profile *profile = NULL;
      allocation_fail_nth(nth);
      result = fixture_load(names[i], &profile);
      assert_int_equal(result, allocation_failed() ? -ENOMEM : 0);
      profile_free(profile);
      assert_int_equal(allocation_live_count(), live);
    }
  }
}

/* The figures are what Google's pprof reads from the same files. */
static void files_of_the_first_release_open_whole(void **state) {
  (void)state;
  static const struct {
    const char *name, *type;
    int64_t total;
  } fixtures[] = {
      {"cpu.prof", "cpu", 90755408},
      {"cpu.zst", "cpu", 90281677},
      {"journal.prof", "cpu", 708686449},
      {"wall.prof", "wall", 943542607},
  };
  for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
    struct profile *profile;
    struct buffer text = {0};
    int64_t total = 0;
    assert_int_equal(fixture_load(fixtures[i].name, &profile), 0);
    assert_string_equal(profile_string(profile, profile->types[profile->default_type].type),
                        fixtures[i].type);
    for (size_t sample = 0; sample < profile->samples.count; sample++)
      total += profile_values(profile, sample)[profile->default_type];
    assert_int_equal(total, fixtures[i].total);
    assert_int_equal(folded_write(profile, &text, NULL), 0);
    buffer_putc(&text, '\0');
    assert_non_null(strstr((char *)text.data, ";main;churn"));
    for (size_t id = 0; id < profile->strings.count; id++)
      assert_true(profile->strings.items[id][0] != '/' ||
                  strncmp(profile->strings.items[id], "/opt/demo/", 10) == 0);
    buffer_free(&text);
    profile_free(profile);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_was_written_is_read_back_from_several_members),
      cmocka_unit_test(sparse_ids_any_order_and_unpacked_numbers_are_accepted),
      cmocka_unit_test(each_fault_is_named_with_its_place),
      cmocka_unit_test(unpacking_stops_at_the_limit),
      cmocka_unit_test(damaged_bytes_are_refused_or_give_a_usable_profile),
      cmocka_unit_test(a_failed_allocation_is_reported_and_leaks_nothing),
      cmocka_unit_test(files_of_the_first_release_open_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
