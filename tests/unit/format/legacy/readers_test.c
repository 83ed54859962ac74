/* The rules of each format of addresses, on files small enough to check by hand. */
#include "base/buffer.h"
#include "format/load.h"
#include "support/allocation.h"
#include "support/unit.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static struct error error, warning;

static int load(const void *bytes, size_t size, struct profile **profile) {
  return load_memory("file", bytes, size, &(struct load_options){.warning = &warning}, profile,
                     &error);
}

static void location_describe(struct buffer *out, const struct profile *profile, uint32_t index) {
  const struct location *location = &profile->locations.items[index];
  if (location->line_count == 0)
    buffer_printf(out, " %" PRIx64, location->address);
  if (location->mapping != PROFILE_NO_MAPPING)
    buffer_printf(out, "@%s",
                  profile_string(profile, profile->mappings.items[location->mapping].path));
  for (uint32_t i = 0; i < location->line_count; i++) {
    const struct line *line = &profile->lines.items[location->first_line + i];
    const struct function *function = &profile->functions.items[line->function];
    buffer_printf(out, " %s", profile_string(profile, function->name));
    if (function->file != 0)
      buffer_printf(out, "(%s:%u)", profile_string(profile, function->file), line->line);
  }
}

/* `expected` has "VALUES: FRAMES;" for each sample. Each allocation is also failed in turn. */
static void assert_bytes_read_as(const void *bytes, size_t size, const char *expected) {
  struct profile *profile = NULL;
  const long live_count = allocation_live_count();
  for (long nth = 1;; nth++) {
    allocation_fail_nth(nth);
    const int result = load(bytes, size, &profile);
    if (!allocation_failed()) {
      if (result < 0)
        fail_msg("%s", error.text);
      break;
    }
    assert_int_equal(result, -ENOMEM);
    assert_int_equal(allocation_live_count(), live_count);
  }
  struct buffer out = {0};
  for (size_t sample = 0; sample < profile->samples.count; sample++) {
    for (uint32_t type = 0; type < profile->type_count; type++)
      buffer_printf(&out, "%s%" PRId64, type > 0 ? "," : "", profile_values(profile, sample)[type]);
    buffer_putc(&out, ':');
    for (uint32_t i = 0; i < profile->samples.items[sample].depth; i++)
      location_describe(&out, profile, profile_frames(profile, sample)[i]);
    buffer_putc(&out, ';');
  }
  buffer_putc(&out, '\0');
  assert_string_equal((const char *)out.data, expected);
  buffer_free(&out);
  profile_free(profile);
}

static void assert_reads_as(const char *text, const char *expected) {
  assert_bytes_read_as(text, strlen(text), expected);
}

static void assert_contains(const char *text, const char *part) {
  if (strstr(text, part) == NULL)
    fail_msg("\"%s\" lacks \"%s\"", text, part);
}

static void assert_refused(const char *text, const char *cause) {
  struct profile *profile;
  assert_int_equal(load(text, strlen(text), &profile), -EBADMSG);
  assert_contains(error.text, "file");
  assert_contains(error.text, cause);
}

static void assert_cpu_reads_as(const char *before, const uint64_t *words, size_t size,
                                const char *after, const char *expected) {
  struct buffer file = {0};
  buffer_puts(&file, before);
  buffer_append(&file, words, size);
  buffer_puts(&file, after);
  assert_bytes_read_as(file.data, file.size, expected);
  buffer_free(&file);
}

TEST(each_kind_of_heap_is_scaled_by_its_own_rule) {
#define HEAP(kind) "heap profile: 9: 9 [9: 9] @ " kind "\n2: 2000 [2: 2000] @ 0x11 0x21\n"
  assert_reads_as(HEAP("heap_v2/1000"), "3,3163: 10 20;");
  assert_reads_as(HEAP("heapz_v2/1000"), "3,3163: 10 20;");
  assert_reads_as(HEAP("heap/2000"), "3,3163: 10 20;");
  assert_reads_as(HEAP("heap"), "2,2000: 10 20;");
  assert_reads_as(HEAP("heapprofile"), "2,2000: 10 20;");
  assert_reads_as(HEAP("growthz"), "2,2000: 10 20;");
  assert_reads_as(HEAP("fragmentationz"), "2,2000: 10 20;");
  assert_refused(HEAP("other"), "line 1: the kind");
}

TEST(allocated_values_are_scaled_by_their_own_average) {
  assert_reads_as("heap profile: 0: 0 [1: 1] @ heap_v2/1000\n0: 0 [1: 2000] @\n", "1,2313,0,0:;");
}

TEST(jemalloc_counts_each_stack_once_without_its_own_frames) {
  assert_reads_as("heap_v2/1000\n t*: 7: 7 [0: 0]\n t0: 7: 7 [0: 0] main\n"
                  "@ 0x111 0x21\n t*: 2: 2000 [0: 0]\n t0: 2: 2000 [0: 0]\n f: 1 2\n"
                  "@\n t*: 2: 2000 [0: 0]\nMAPPED_LIBRARIES:\n100-200: /lib/libjemalloc.so.2\n",
                  "3,3163: 20;3,3164:;");
  assert_string_equal(warning.text, "");
}

TEST(contention_is_scaled_by_period_and_clock) {
  assert_reads_as("--- contentionz 1 ---\ncycles/second = 2000000000\nsampling period = 10\n"
                  "discarded samples = 0\n  600  3 @ 0x11\n",
                  "30,3000: 10;");
}

TEST(go_symbol_lines_name_the_frames) {
  assert_reads_as("goroutine profile: total 3\n2 @ 0x5 0x11 0x21\n# labels: {\"a\":\"b\"}\n"
                  "#\t0x10\tmain.(*T).wait+0x1f\t\t/my src/a.go:12\n#\t0x20\n\n1 @ 0x31\n# note\n",
                  "2: main.(*T).wait(/my src/a.go:12) 20;1: 30;");
}

TEST(java_files_name_their_frames) {
#define NAMES "\n 0x03 a.B.run (B.java:7)\n 0x04 GC\n"
  assert_reads_as("--- heapz 1 ---\nformat = java\nresolution = bytes\n524288 1 @ 0x3 0x4" NAMES,
                  "1,829411: a.B.run(B.java:7) GC;");
  assert_reads_as("--- contentionz 1 ---\nformat = java\nresolution = microseconds\n"
                  "sampling period = 100\n5 2 @ 0x4" NAMES,
                  "200,500: GC;");
  const uint64_t words[] = {0, 3, 1, 10, 0, 2, 3, 3, 3, 4, 0, 1, 0};
  assert_cpu_reads_as("", words, sizeof(words), NAMES,
                      "2,20000: a.B.run(B.java:7) a.B.run(B.java:7) GC;");
}

TEST(a_section_of_symbols_names_the_profile_after_it) {
#define SYMBOLS "--- symbol\nbinary=a\n0x0011 f--T::operator--\n0x0020 main<00000020>\n---\n"
  assert_reads_as(SYMBOLS "--- heap\nheap_v2/1\n@ 0x11 0x21\nt*: 1: 8 [0: 0]\n",
                  "1,8: T::operator-- f main;");
  const uint64_t words[] = {0, 3, 0, 1, 0, 1, 2, 0x11, 0x20, 0, 1, 0};
  assert_cpu_reads_as(SYMBOLS "--- profile\n", words, sizeof(words), "",
                      "1,1000: T::operator-- f main;");
}

TEST(a_handlers_frame_is_dropped_but_a_real_shared_caller_stays) {
  const uint64_t words[] = {0, 3, 0, 1, 0, 1, 4, 8, 0x111, 8, 0x21, 0, 1, 0};
  assert_cpu_reads_as("", words, sizeof(words), "100-200: libpthread.so", "1,1000: 8 20;");
  assert_cpu_reads_as("", words, sizeof(words), "100-200: a", "1,1000: 8 110@a 7 20;");
}

TEST(memory_maps_take_variables_and_log_prefixes_and_leave_out_data) {
  assert_reads_as("x profile: total 1\n1 @ 0x101 0x201 0x301\n--- Memory map: ---\n build=/b\n"
                  "I01 main.cc:12] 100-200: $build/a (@1000) abc1\n"
                  "200-300 rw-p 0 08:01 5 /data\n300-400 r-xp 0 08:01 5   /my lib.so\n",
                  "1: 100@/b/a 200 300@/my lib.so;");
}

TEST(addresses_of_any_length_and_case_are_read) {
  assert_reads_as(
      "x profile: total 1\n1 @ 0x2 0xABCDEF99 0x123456789 0xfedcba9876543211\t0x0a1 (nil)\n",
      "1: 1 abcdef98 123456788 fedcba9876543210 a0 0;");
  assert_refused("x profile: total 1\n1 @ 0x1fedcba9876543211 0x1\n", "is not an address");
  assert_refused("x profile: total 1\n1 @ 0x1:2 0x1 0x1 0x1 0x1 0x1\n", "is not an address");
}

TEST(titles_and_stray_lines_are_counted) {
  assert_reads_as("\xef\xbb\xbfMonday's run\r\n\r\n# note\r\nx profile: total 1\r\nstray\r\n"
                  "1 @ 0x11\r\nMAPPED_LIBRARIES:\r\nstray",
                  "1: 10;");
  assert_contains(warning.text, "3 lines");
}

TEST(damage_is_reported_with_its_place) {
  assert_refused(HEAP("heap") "3: 40 [", "line 3: the line is damaged");
  assert_refused(HEAP("heap") "3: 4 [3: 4] @ 0x1g", "line 3: \"0x1g\" is not an address");
  assert_refused("heap_v2/1\n@ 0x11\n", "line 2: the last stack has no");
  assert_refused("--- mutex:\nsampling period=x\n", "line 2: \"sampling period\"");
  assert_refused("x profile: total 1\n99999999999999999999 @ 0x1\n", "line 2: the line is damaged");
  const uint64_t words[] = {0, 3, 0, 1, 0, 1, 900, 8};
  struct profile *profile;
  assert_int_equal(load(words, sizeof(words), &profile), -EBADMSG);
  assert_contains(error.text, "byte 40: a record has 900 frames");
}

TEST(a_stack_past_the_limit_is_refused) {
  struct buffer file = {0};
  buffer_puts(&file, "x profile: total 1\n1 @");
  for (int i = 0; i < 70000; i++)
    buffer_puts(&file, " 0x11");
  struct profile *profile;
  assert_true(load(file.data, file.size, &profile) < 0);
  assert_contains(error.text, "65536");
  buffer_free(&file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_kind_of_heap_is_scaled_by_its_own_rule),
      cmocka_unit_test(allocated_values_are_scaled_by_their_own_average),
      cmocka_unit_test(jemalloc_counts_each_stack_once_without_its_own_frames),
      cmocka_unit_test(contention_is_scaled_by_period_and_clock),
      cmocka_unit_test(go_symbol_lines_name_the_frames),
      cmocka_unit_test(java_files_name_their_frames),
      cmocka_unit_test(a_section_of_symbols_names_the_profile_after_it),
      cmocka_unit_test(a_handlers_frame_is_dropped_but_a_real_shared_caller_stays),
      cmocka_unit_test(memory_maps_take_variables_and_log_prefixes_and_leave_out_data),
      cmocka_unit_test(addresses_of_any_length_and_case_are_read),
      cmocka_unit_test(titles_and_stray_lines_are_counted),
      cmocka_unit_test(damage_is_reported_with_its_place),
      cmocka_unit_test(a_stack_past_the_limit_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
