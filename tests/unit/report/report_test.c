#include "base/utf8.h"
#include "report/render.h"
#include "report/table.h"
#include "report/text.h"
#include "support/allocation.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>

struct row {
  const char *name;
  int64_t self, cumulative;
};

static void expect_row(const struct table *table, size_t index, struct row expected) {
  assert_true(index < table->rows.count);
  assert_string_equal(table->rows.items[index].name, expected.name);
  assert_int_equal(table->rows.items[index].self, expected.self);
  assert_int_equal(table->rows.items[index].cumulative, expected.cumulative);
}

TEST(recursion_counts_once_in_any_sample_type) {
  struct profile *profile = example_create();
  example_add(profile, "main>f>g>f", "one", 10);
  example_add(profile, "main>f>g", "two", 4);
  struct table table;
  assert_int_equal(table_build(profile, 1, &table, NULL), 0);
  assert_int_equal(table.rows.count, 3);
  expect_row(&table, 0, (struct row){"f", 10, 14});
  expect_row(&table, 1, (struct row){"g", 4, 14});
  expect_row(&table, 2, (struct row){"main", 0, 14});
  table_free(&table);
  assert_int_equal(table_build(profile, 0, &table, NULL), 0);
  expect_row(&table, 0, (struct row){"f", 1, 2});
  table_free(&table);
  assert_int_equal(table_build(profile, 2, &table, NULL), -EINVAL);
  profile_free(profile);
}

TEST(a_stripped_function_has_its_heaviest_named_caller) {
  struct profile *profile = example_create();
  example_add(profile, "main>sort>lib+0x10>lib+0x20>lib+0x20", NULL, 30);
  example_add(profile, "main>find>[unknown]>lib+0x20", NULL, 10);
  example_add(profile, "[truncated]>lib+0x30", NULL, 5);
  struct table table;
  assert_int_equal(table_build(profile, 1, &table, NULL), 0);
  profile_free(profile);
  expect_row(&table, 0, (struct row){"lib+0x20", 40, 40});
  assert_string_equal(table.rows.items[0].caller, "sort");
  assert_int_equal(table.rows.items[0].caller_percent, 75);
  expect_row(&table, 1, (struct row){"lib+0x30", 5, 5});
  assert_null(table.rows.items[1].caller);
  table_free(&table);
}

TEST(inlined_and_nameless_frames_have_rows_that_outlive_the_profile) {
  struct profile *profile = example_create();
  example_add_mapped(profile, 30, 20);
  example_add(profile, "", NULL, -5);
  struct table table;
  assert_int_equal(table_build(profile, 1, &table, NULL), 0);
  profile_free(profile);
  table_sort(&table, TABLE_BY_CUMULATIVE);
  assert_int_equal(table.total, 55);
  expect_row(&table, 0, (struct row){"main", 0, 50});
  expect_row(&table, 1, (struct row){"inner", 30, 30});
  expect_row(&table, 2, (struct row){"outer", 0, 30});
  expect_row(&table, 3, (struct row){"[app]", 20, 20});
  expect_row(&table, 4, (struct row){"[unknown]", -5, -5});
  table_free(&table);
}

TEST(quantities_are_scaled_after_rounding) {
  const struct {
    int64_t value;
    const char *unit, *text;
  } cases[] = {
      {999, "nanoseconds", "999 ns"},
      {999999999, "nanoseconds", "1.00 s"},
      {INT64_MIN, "nanoseconds", "-9223372036.85 s"},
      {1536, "bytes", "1.50 KiB"},
      {12345, "count", "12345"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    struct buffer out = {0};
    text_quantity(&out, cases[i].value, cases[i].unit, 0);
    example_expect_text(&out, cases[i].text);
  }
}

TEST(control_characters_are_replaced_and_other_text_is_kept) {
  struct buffer out = {0};
  utf8_append_harmless(&out, "\x1b[2J\n\x7f\xc2\x9b \x9b \xe2\x82\xac");
  example_expect_text(&out, "?[2J??? ? \xe2\x82\xac");
}

TEST(the_text_has_the_total_the_comments_and_a_line_for_each_function) {
  struct profile *profile = example_create();
  profile->duration_ns = 2500000000;
  assert_true(profile_add_comment(profile, "rate\acapped") >= 0);
  example_add(profile, "main>wo\nrk", NULL, 1500000000);
  example_add(profile, "main", NULL, 500000000);
  struct buffer out = {0};
  assert_int_equal(render_table(profile, &out, NULL), 0);
  example_expect_text(&out, "Total cpu: 2.00 s in 2.50 s\n"
                            "rate?capped\n\n"
                            "       self   self%        total  total%  function\n"
                            "     1.50 s   75.0%       1.50 s   75.0%  wo?rk\n"
                            "  500.00 ms   25.0%       2.00 s  100.0%  main\n");
  profile_free(profile);
}

TEST(each_failed_allocation_is_reported_and_leaks_nothing) {
  struct profile *profile = example_create();
  example_add_mapped(profile, 30, 20);
  const long live = allocation_live_count();
  long nth = 0;
  for (bool failed = true; failed;) {
    struct buffer out = {0};
    allocation_fail_nth(++nth);
    const int result = render_table(profile, &out, NULL);
    failed = allocation_failed();
    assert_int_equal(result, failed ? -ENOMEM : 0);
    buffer_free(&out);
    assert_int_equal(allocation_live_count(), live);
  }
  assert_true(nth > 3);
  profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(recursion_counts_once_in_any_sample_type),
      cmocka_unit_test(a_stripped_function_has_its_heaviest_named_caller),
      cmocka_unit_test(inlined_and_nameless_frames_have_rows_that_outlive_the_profile),
      cmocka_unit_test(quantities_are_scaled_after_rounding),
      cmocka_unit_test(control_characters_are_replaced_and_other_text_is_kept),
      cmocka_unit_test(the_text_has_the_total_the_comments_and_a_line_for_each_function),
      cmocka_unit_test(each_failed_allocation_is_reported_and_leaks_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
