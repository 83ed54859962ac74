/* The advice for systems whose settings a test may not make. */
#include "source/outside/permits.h"
#include "support/unit.h"

static const struct permits UBUNTU = {
    .perf = BARRIER_SETTING, .ptrace = BARRIER_SETTING, .paranoid = 4, .ptrace_scope = 1};

TEST(where_settings_forbid_both_ways_one_of_them_is_named) {
  struct error room;
  assert_string_equal(permits_why_no_perf(&UBUNTU, &room), "kernel.perf_event_paranoid is 4");
  assert_string_equal(permits_why_no_ptrace(&UBUNTU, &room), "kernel.yama.ptrace_scope is 1");
  assert_string_equal(permits_remedy(&UBUNTU, false), "sudo sysctl kernel.perf_event_paranoid=2");
}

TEST(the_wall_clock_is_not_helped_by_perf) {
  assert_string_equal(permits_remedy(&UBUNTU, true), "sudo sysctl kernel.yama.ptrace_scope=0");
}

TEST(a_setting_behind_a_filter_would_not_help) {
  struct permits container = UBUNTU;
  container.perf = BARRIER_FILTER;
  assert_string_equal(permits_remedy(&container, false), "sudo sysctl kernel.yama.ptrace_scope=0");
}

TEST(a_scope_that_cannot_be_lowered_is_not_advised) {
  const struct permits locked = {.ptrace = BARRIER_SYSTEM, .ptrace_scope = 3};
  struct error room;
  assert_string_equal(permits_why_no_ptrace(&locked, &room), "kernel.yama.ptrace_scope is 3");
  assert_string_equal(permits_remedy(&locked, true), "start the program with cpuprof record");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(where_settings_forbid_both_ways_one_of_them_is_named),
      cmocka_unit_test(the_wall_clock_is_not_helped_by_perf),
      cmocka_unit_test(a_setting_behind_a_filter_would_not_help),
      cmocka_unit_test(a_scope_that_cannot_be_lowered_is_not_advised)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
