/* Sample types, encoding into memory, and stopping without DWARF. */
#include "api/support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static BURNER(burn);

static const cpuprof_profile *take_profile(void) {
  assert_ok(start_titled("a", .freq = LIVE_FREQ));
  burn(100);
  return stop_titled("a");
}

TEST(a_copy_has_its_weights_in_the_chosen_type) {
  const cpuprof_profile *profile = take_profile();
  const struct cpuprof_info *info = info_of(profile);
  assert_int_equal(info->type_count, 2);
  assert_string_equal(info->types[info->selected_type], "cpu");
  assert_string_equal(info->units[info->selected_type], "nanoseconds");

  cpuprof_profile *counts = NULL;
  assert_ok(cpuprof_profile_select_type(profile, "samples", &counts));
  assert_string_equal(info_of(counts)->units[info_of(counts)->selected_type], "count");
  assert_int_equal(sum_all(counts).weight_ns, sum_all(profile).samples);
  assert_ok(cpuprof_profile_save(counts, "counts.folded"));
  const char *total = command_output("awk '{ n += $NF } END { print n }' counts.folded");
  assert_int_equal(strtoll(total, NULL, 10), sum_all(profile).samples);
  cpuprof_profile_free(counts);
  assert_true(sum_all(profile).weight_ns > 50 * NS_PER_MS);

  assert_status(cpuprof_profile_select_type(profile, "alloc_space", &counts), -ENOENT);
  assert_contains(cpuprof_last_error(), "samples");
  assert_status(cpuprof_profile_select_type(profile, NULL, &counts), -EINVAL);
}

TEST(encoding_gives_the_bytes_that_saving_writes) {
  static const char *const formats[] = {NULL,   "folded",          ".txt",       "zst", "svg",
                                        "html", "speedscope.json", "cpuprofile", "prof"};
  const cpuprof_profile *profile = take_profile();
  void *bytes;
  size_t size;
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    char path[64];
    snprintf(path, sizeof path, "saved.%s", formats[i] ?: "prof");
    assert_ok(cpuprof_profile_save(profile, path));
    assert_ok(cpuprof_profile_encode(profile, formats[i], &bytes, &size));
    assert_int_equal(((char *)bytes)[size], '\0');
    FILE *file = fopen("encoded", "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    cpuprof_bytes_free(bytes);
    command_output("cmp encoded saved.* && rm saved.*");
  }
  assert_status(cpuprof_profile_encode(profile, "xml", &bytes, &size), -EINVAL);
  assert_contains(cpuprof_last_error(), "xml");
  assert_status(cpuprof_profile_encode(profile, NULL, NULL, &size), -EINVAL);
  cpuprof_bytes_free(NULL);
}

/* Frees the profile. */
static bool came_with_lines(cpuprof_profile *profile, const char *function) {
  void *bytes;
  size_t size;
  assert_true(sum_of(profile, .function = function).stacks > 0);
  assert_ok(cpuprof_profile_encode(profile, "speedscope.json", &bytes, &size));
  const bool has_file = strstr(bytes, "encoding_test.c") != NULL;
  cpuprof_bytes_free(bytes);
  cpuprof_profile_free(profile);
  return has_file;
}

TEST(without_dwarf_a_profile_has_names_but_no_lines) {
  cpuprof_profile *profile;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  assert_ok(start_titled("a", .freq = LIVE_FREQ));
  burn(100);
  assert_ok(cpuprof_session_snapshot_with("a", 0, &profile));
  if (!came_with_lines(profile, "burn"))
    SKIP("it was built without -g");
  assert_ok(cpuprof_session_snapshot_with("a", CPUPROF_NO_DWARF, &profile));
  assert_false(came_with_lines(profile, "burn"));
  assert_ok(cpuprof_session_stop_with("a", CPUPROF_NO_DWARF, &profile));
  assert_false(came_with_lines(profile, "burn"));

  assert_status(cpuprof_stop_with(CPUPROF_ONLY_THIS_THREAD, &profile), -EINVAL);
  assert_ok(cpuprof_stop_with(CPUPROF_NO_DWARF, &profile));
  assert_false(came_with_lines(profile, "burn"));

  assert_ok(cpuprof_dump(CPUPROF_ONLY_THIS_THREAD | CPUPROF_NO_DWARF, 0, &profile));
  assert_false(came_with_lines(profile, "main"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      api_test(a_copy_has_its_weights_in_the_chosen_type),
      api_test(encoding_gives_the_bytes_that_saving_writes),
      api_test(without_dwarf_a_profile_has_names_but_no_lines),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
