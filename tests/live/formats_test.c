/* The extension picks the format, and each format carries the same profile. */
#include "live/support/live.h"

#include <stdlib.h>

static BURNER(burn_hot);
static BURNER(burn_warm);

static const cpuprof_profile *profile_saved_as(const char *path) {
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  burn_hot(150);
  burn_warm(50);
  const cpuprof_profile *profile = live_stop();
  assert_ok(cpuprof_profile_save(profile, path));
  return profile;
}

static void an_unknown_extension_gives_gzip_and_zst_holds_the_same_bytes(void **state) {
  (void)state;
  assert_ok(cpuprof_profile_save(profile_saved_as("out.anything"), "out.zst"));
  command_output("gzip -dc <out.anything >from-gzip && zstd -q -d out.zst -o from-zstd");
  command_output("cmp from-gzip from-zstd && grep -aq burn_hot from-gzip");
}

static void folded_stacks_run_from_the_root_and_sum_to_the_profile(void **state) {
  (void)state;
  const cpuprof_profile *profile = profile_saved_as("out.folded");
  assert_contains(command_output("grep ';main;.*;burn_hot [0-9]*$' out.folded"), "_start;");
  const char *total = command_output("awk '{ n += $NF } END { printf \"%.0f\", n }' out.folded");
  assert_int_equal(strtoll(total, NULL, 10), sum_all(profile).weight_ns);
}

static void the_table_lists_the_hottest_function_first(void **state) {
  (void)state;
  profile_saved_as("out.txt");
  assert_string_equal(command_output("grep -owE 'burn_hot|burn_warm|main' out.txt"),
                      "burn_hot\nburn_warm\nmain\n");
}

static void a_profile_with_no_samples_saves_in_each_format(void **state) {
  (void)state;
  assert_ok(cpuprof_start(1, 0));
  const cpuprof_profile *profile = live_stop();
  const char *paths[] = {"out.folded", "out.prof", "out.txt", "out.zst"};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
    assert_ok(cpuprof_profile_save(profile, paths[i]));
  assert_string_equal(command_output("gzip -t <out.prof && zstd -qt out.zst && ls -A"),
                      "out.folded\nout.prof\nout.txt\nout.zst\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(an_unknown_extension_gives_gzip_and_zst_holds_the_same_bytes),
      live_test(folded_stacks_run_from_the_root_and_sum_to_the_profile),
      live_test(the_table_lists_the_hottest_function_first),
      live_test(a_profile_with_no_samples_saves_in_each_format),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
