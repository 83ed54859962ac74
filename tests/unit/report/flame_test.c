/* What a browser need not judge. tests/flame/ has the rest. */
#include "profile/timeline.h"
#include "report/flame.h"
#include "support/allocation.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>
#include <string.h>

static bool svg_has(const struct profile *profile, const char *text) {
  struct buffer out = {0};
  assert_int_equal(flame_write_svg(profile, NULL, &out, NULL), 0);
  const bool found = memmem(out.data, out.size, text, strlen(text)) != NULL;
  buffer_free(&out);
  return found;
}

TEST(inlined_and_nameless_frames_are_drawn) {
  struct profile *profile = example_create();
  example_add_mapped(profile, 30, 20);
  assert_true(svg_has(profile, "<title>outer\n30 ns, 60.0%"));
  assert_true(svg_has(profile, "<title>inner\n30 ns, 60.0%"));
  assert_true(svg_has(profile, "<title>[app]\n20 ns, 40.0%"));
  profile_free(profile);
}

TEST(a_thin_spire_is_cut_with_a_remark) {
  struct profile *profile = example_create();
  const char *spire = "a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>a>"
                      "kept>tip";
  example_add(profile, spire, NULL, 10);
  assert_true(svg_has(profile, "<title>tip\n"));
  assert_false(svg_has(profile, "not drawn"));
  example_add(profile, "wide", NULL, 990);
  assert_true(svg_has(profile, "<title>kept\n"));
  assert_false(svg_has(profile, "<title>tip\n"));
  assert_true(svg_has(profile, "not drawn"));
  profile_free(profile);
}

TEST(profiles_of_different_kinds_are_not_compared) {
  struct profile *profile = example_create();
  struct profile *old = profile_create();
  assert_true(profile_add_type(old, "inuse_space", "bytes") >= 0);
  struct buffer out = {0};
  struct error error;
  assert_int_equal(flame_write_html(profile, &(struct flame_options){.old = old}, &out, &error),
                   -EINVAL);
  assert_non_null(strstr(error.text, "cpu/nanoseconds"));
  profile_free(old);
  profile_free(profile);
}

static const char *read_source(void *context, const char *path, uint32_t line) {
  (void)context, (void)path, (void)line;
  return "code";
}

TEST(each_failed_allocation_is_reported_and_leaks_nothing) {
  struct profile *profile = example_create();
  struct profile *old = example_create();
  example_add_mapped(profile, 30, 20);
  example_add(old, "main>gone", "worker", 5);
  assert_true(
      timeline_add_event(profile, &(struct event){.end_ns = 1}, profile_values(profile, 0)) >= 0);
  const struct flame_options options[] = {{.old = old}, {.old = old}, {.read_source = read_source}};
  const long live = allocation_live_count();
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    long nth = 0;
    for (bool failed = true; failed;) {
      struct buffer out = {0};
      allocation_fail_nth(++nth);
      const int result =
          (i == 0 ? flame_write_svg : flame_write_html)(profile, &options[i], &out, NULL);
      failed = allocation_failed();
      assert_int_equal(result, failed ? -ENOMEM : 0);
      buffer_free(&out);
      assert_int_equal(allocation_live_count(), live);
    }
    assert_true(nth > 3);
  }
  profile_free(old);
  profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(inlined_and_nameless_frames_are_drawn),
      cmocka_unit_test(a_thin_spire_is_cut_with_a_remark),
      cmocka_unit_test(profiles_of_different_kinds_are_not_compared),
      cmocka_unit_test(each_failed_allocation_is_reported_and_leaks_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
