/* Fails each allocation of a whole profile in turn, from its start to its file. */
#include "live/support/burn.h"
#include "support/allocation.h"
#include "support/unit.h"

#include <cpuprof.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

BURNER(burn_while_failing);

static char folder[] = "/tmp/cpuprof-faults.XXXXXX";

static void expect_no_memory(int result) {
  assert_int_equal(result, -ENOMEM);
  assert_non_null(strstr(cpuprof_last_error(), "memory"));
}

static int64_t total_weight(const cpuprof_profile *profile) {
  int64_t total = 0;
  for (size_t i = 0; i < cpuprof_profile_stack_count(profile); i++) {
    const struct cpuprof_stack *stack;
    const int result = cpuprof_profile_stack(profile, i, &stack);
    if (result < 0) {
      expect_no_memory(result);
      assert_int_equal(cpuprof_profile_stack(profile, i, &stack), 0);
    }
    total += stack->weight;
  }
  return total;
}

/* Only one allocation fails, so whichever call it hits succeeds the second time. */
#define TWICE(call)                                                                                \
  do {                                                                                             \
    const int first_ = (call);                                                                     \
    if (first_ < 0) {                                                                              \
      expect_no_memory(first_);                                                                    \
      assert_int_equal(call, 0);                                                                   \
    }                                                                                              \
  } while (0)

TEST(a_failed_allocation_gives_an_error_and_loses_no_time) {
  static const char *const files[] = {"out.prof", "out.zst", "out.folded", "out.txt"};
  long nth = 0;
  do {
    cpuprof_profile *profile;
    allocation_fail_nth(++nth);
    TWICE(cpuprof_start(1000, 0));
    const int64_t spent_ns = burn_while_failing(30);
    TWICE(cpuprof_stop(&profile));
    const int64_t weight_ns = total_weight(profile);
    if (weight_ns <= spent_ns / 3)
      fail_msg("allocation %ld: %lld of %lld ns", nth, (long long)weight_ns, (long long)spent_ns);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
      TWICE(cpuprof_profile_save(profile, files[i]));
      assert_int_equal(unlink(files[i]), 0);
    }
    cpuprof_profile_free(profile);
  } while (allocation_failed());
  assert_true(nth > 50);
}

/* The library is linked in, so it cannot find its modules beside itself. */
static const char *module_folder(void) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/.libs", getenv("BUILDDIR") != NULL ? getenv("BUILDDIR") : ".");
  return path;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_failed_allocation_gives_an_error_and_loses_no_time)};
  setenv("CPUPROFILE_MODULE_DIR", module_folder(), 1);
  if (mkdtemp(folder) == NULL || chdir(folder) != 0)
    return 1;
  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  return failed + (rmdir(folder) != 0); /* it is empty unless a temporary file was left */
}
