#!/usr/bin/env bash
# A case that cannot run shows and counts as skipped, and the cases beside it still pass or fail.
# shellcheck disable=SC2016 # the tests that it writes expand these
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

# expect_results TOTALS LINE...: runs ./subject as make check does, and counts as scripts/check does.
expect_results() {
  bash "$SRCDIR/tests/support/driver.sh" --test-name t --log-file t.log --trs-file t.trs \
    --enable-hard-errors yes -- ./subject >shown
  diff <(printf '%s\n' "${@:2}") shown || fail "other results than expected"
  bash -ec 'source "$SRCDIR/scripts/lib/results.sh"; report_results .; report_totals' >totals || true
  [[ $(tail -n 1 totals) == "$1" ]] || fail "counted $(tail -n 1 totals), not $1"
}

# shell_subject LAST-LINE
shell_subject() {
  cat - <(echo "$1") >subject <<'END'
#!/usr/bin/env bash
source "$SRCDIR/tests/checks/common.sh"
passes() { true; }
breaks() { false; true; }
ends_with_77() { sh -c 'exit 77'; }
lacks_a_tool() { require sh no-such-tool >/dev/null 2>&1; fail "it ran on"; }
skips_in_a_subshell() { (skip no way) || true; }
END
  chmod +x subject
}

# c_subject CASE...
c_subject() {
  local flags
  read -ra flags <<<"$(pkg-config --cflags --libs cmocka)"
  $CC -I"$SRCDIR/tests" -o subject -xc - "${flags[@]}" <<END
#include "support/unit.h"
TEST(passes) { assert_true(1); }
TEST(breaks) { assert_true(0); }
TEST(explains) { SKIP("no luck"); assert_true(0); }
TEST(is_silent) { skip(); }
int main(void) {
  const struct CMUnitTest tests[] = {$(printf 'cmocka_unit_test(%s),' "$@")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
END
}

readonly NO_TOOL='SKIP: t: lacks_a_tool: no-such-tool is not installed'

the_cases_after_a_skip_pass_or_fail() {
  shell_subject 'run_tests lacks_a_tool passes skips_in_a_subshell'
  expect_results '1 passed, 0 failed, 2 skipped' 'PASS: t' "$NO_TOOL" \
    'SKIP: t: skips_in_a_subshell: no way'
  shell_subject 'run_tests lacks_a_tool breaks'
  expect_results '0 passed, 1 failed, 1 skipped' 'FAIL: t' "$NO_TOOL"
  expect_match 'breaks ended with status 1' totals
}

a_test_in_which_nothing_ran_does_not_pass() {
  shell_subject 'run_tests lacks_a_tool'
  expect_results '0 passed, 0 failed, 1 skipped' "$NO_TOOL"
  shell_subject 'require no-such-tool; run_tests breaks'
  expect_results '0 passed, 0 failed, 1 skipped' 'SKIP: t: no-such-tool is not installed'
  shell_subject 'exit 77'
  expect_results '0 passed, 0 failed, 1 skipped' 'SKIP: t: no reason given'
}

a_command_that_ends_with_77_fails_its_case() {
  shell_subject 'run_tests passes ends_with_77'
  expect_results '0 passed, 1 failed, 0 skipped' 'FAIL: t'
}

a_case_is_cleaned_up_however_it_ends() {
  shell_subject "end_case() { echo \$CASE >>'$PWD/ended'; }; run_tests passes lacks_a_tool breaks"
  expect_results '0 passed, 1 failed, 1 skipped' 'FAIL: t' "$NO_TOOL"
  [[ $(xargs <ended) == 'passes lacks_a_tool breaks' ]] || fail "cleaned up only: $(<ended)"
}

each_skip_of_cmocka_counts_once() {
  c_subject explains passes is_silent
  expect_results '1 passed, 0 failed, 2 skipped' 'PASS: t' 'SKIP: t: explains: no luck' \
    'SKIP: t: is_silent: no reason given'
  c_subject explains breaks
  expect_results '0 passed, 1 failed, 1 skipped' 'FAIL: t' 'SKIP: t: explains: no luck'
  c_subject explains
  expect_results '0 passed, 0 failed, 1 skipped' 'SKIP: t: explains: no luck'
}

run_tests the_cases_after_a_skip_pass_or_fail a_test_in_which_nothing_ran_does_not_pass \
  a_command_that_ends_with_77_fails_its_case a_case_is_cleaned_up_however_it_ends \
  each_skip_of_cmocka_counts_once
