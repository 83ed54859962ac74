#include "base/utf8.h"
#include "format/format.h"
#include "format/protobuf.h"
#include "support/allocation.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>

#define REPLACEMENT "\xef\xbf\xbd"

TEST(the_extension_picks_the_format) {
  assert_int_equal(format_of_path("a.prof"), FORMAT_PPROF_GZIP);
  assert_int_equal(format_of_path("a.pb.zst"), FORMAT_PPROF_ZSTD);
  assert_int_equal(format_of_path("a.folded"), FORMAT_FOLDED);
  assert_int_equal(format_of_path("a.txt"), FORMAT_TABLE);
  assert_int_equal(format_of_path("a.txt/b"), FORMAT_PPROF_GZIP);
  assert_int_equal(format_of_path(""), FORMAT_PPROF_GZIP);
  assert_string_equal(format_extension("x.1/a.pb.gz"), ".pb.gz");
  assert_string_equal(format_extension("a.out"), "");
}

TEST(a_negative_number_takes_ten_bytes_and_zero_none) {
  struct buffer out = {0};
  protobuf_int(&out, 1, 0);
  protobuf_int(&out, 2, -1);
  example_expect_text(&out, "\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
}

TEST(a_long_message_moves_up_for_its_length) {
  struct buffer out = {0};
  const size_t start = protobuf_begin(&out, 1);
  buffer_printf(&out, "a%299s", "z");
  protobuf_end(&out, start);
  assert_int_equal(out.size, 303);
  assert_memory_equal(out.data, "\x0a\xac\x02\x61", 4);
  assert_int_equal(out.data[302], 'z');
  buffer_free(&out);
}

TEST(only_ill_formed_utf8_is_replaced) {
  const char *const cases[][2] = {
      {"\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf", "\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf"},
      {"cut\xe2\x82", "cut" REPLACEMENT REPLACEMENT},
      {"\xc0\xafz", REPLACEMENT REPLACEMENT "z"},
      {"\xed\xa0\x80", REPLACEMENT REPLACEMENT REPLACEMENT},
      {"\xf4\x90\x80\x80", REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    struct buffer out = {0};
    utf8_append(&out, cases[i][0]);
    example_expect_text(&out, cases[i][1]);
  }
}

TEST(control_characters_become_question_marks_in_any_encoding) {
  const char *const cases[][2] = {
      {"a\n\x1b\x7fz", "a???z"},
      {"\xc2\x9bK \x9bK", "?K ?K"},
      {"\xc3\xa9\x9bK", "\xc3\xa9?K"}, /* a stray byte after a whole character */
      {"\xe2\x82\xac\xe9", "\xe2\x82\xac\xe9"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    struct buffer out = {0};
    struct error error;
    utf8_append_harmless(&out, cases[i][0]);
    example_expect_text(&out, cases[i][1]);
    error_set(&error, EINVAL, "%s", cases[i][0]);
    assert_string_equal(error.text, cases[i][1]);
  }
}

static void expect_folded(struct profile *profile, const char *expected) {
  struct buffer out = {0};
  assert_int_equal(format_encode(profile, FORMAT_FOLDED, &out, NULL), 0);
  example_expect_text(&out, expected);
  profile_free(profile);
}

TEST(folded_stacks_are_expanded_summed_and_sorted) {
  struct profile *profile = example_create();
  example_add(profile, "main>work", "one", 5);
  example_add_mapped(profile, 30, 40);
  example_add(profile, "main>work", "two", 6);
  example_add(profile, "main>idle", NULL, 0);
  example_add(profile, "", NULL, 2);
  expect_folded(profile, "[unknown] 2\nmain;[app] 40\nmain;outer;inner 30\nmain;work 11\n");
}

TEST(a_name_cannot_add_frames_or_lines_to_folded_stacks) {
  struct profile *profile = example_create();
  example_add(profile, "a;b 1\n\x1b\xc2\x9b\xc2\xb5", NULL, 5);
  expect_folded(profile, "a:b 1???\xc2\xb5 5\n");
}

TEST(each_failed_allocation_is_reported_and_leaks_nothing) {
  struct profile *profile = example_create();
  struct random random = random_seeded(1);
  example_add_random(profile, &random, 200, 200);
  const long live = allocation_live_count();
  for (enum format format = FORMAT_PPROF_GZIP; format <= FORMAT_FOLDED; format++) {
    long nth = 0;
    for (bool failed = true; failed;) {
      struct buffer out = {0};
      allocation_fail_nth(++nth);
      const int result = format_encode(profile, format, &out, NULL);
      failed = allocation_failed();
      assert_int_equal(result, failed ? -ENOMEM : 0);
      buffer_free(&out);
      assert_int_equal(allocation_live_count(), live);
    }
    assert_true(nth > 3);
  }
  profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_extension_picks_the_format),
      cmocka_unit_test(a_negative_number_takes_ten_bytes_and_zero_none),
      cmocka_unit_test(a_long_message_moves_up_for_its_length),
      cmocka_unit_test(only_ill_formed_utf8_is_replaced),
      cmocka_unit_test(control_characters_become_question_marks_in_any_encoding),
      cmocka_unit_test(folded_stacks_are_expanded_summed_and_sorted),
      cmocka_unit_test(a_name_cannot_add_frames_or_lines_to_folded_stacks),
      cmocka_unit_test(each_failed_allocation_is_reported_and_leaks_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
