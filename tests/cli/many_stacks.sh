#!/usr/bin/env bash
# Profiles with more stacks than a table holds keep their callers, and every report says what is lost.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

export CPUPROFILE_MODULE_DIR=$BUILDDIR/.libs
cpuprof() { timeout 120 "$BUILDDIR/cpuprof" "$@"; }
$CC -O0 -g -o host "$SRCDIR/tests/cli/many_stacks_host.c"

# expect_callers [OPTION...] FILE
expect_callers() {
  cpuprof top --cum -n 0 "$@" >table
  if grep -q '\[overflow\]' table; then fail "there is overflow: $(head -n 20 table)"; fi
  # The total's share is the second of a row's percentages.
  awk -F% '/ main$/ { sub(/.* /, "", $2); found = $2 + 0 > 80 } END { exit !found }' table ||
    fail "main lacks its time: $(head -n 20 table)"
}

# expect_in_headings PATTERN FILE
expect_in_headings() {
  local report
  cpuprof top "$2" >top.txt
  cpuprof tree "$2" >tree.txt
  cpuprof diff "$2" "$2" >diff.txt
  for report in top tree diff; do
    sed '/^$/q' $report.txt >heading
    expect_match "$1" heading
  done
  cpuprof top --json "$2" >top.json
  expect_match "\"losses\": \[\"$1" top.json
  cpuprof flame -o flame.html "$2"
  expect_match "\"losses\":\[\"$1" flame.html
  cpuprof flame -o flame.svg "$2"
  sed '/<g/q' flame.svg >heading
  expect_match "$1" heading
}

# Without a perf clock, samples come only at the kernel's ticks, which is too slow to fill a table.
require_fast_clock() {
  cpuprof record -F 4000 -o brief.prof ../host spin 1 800 2>/dev/null
  (($(cpuprof top brief.prof | awk '/^clock: perf/ { hz = $6 } END { print hz + 0 }') > 2000)) ||
    skip "there is no perf clock"
}

a_host_keeps_its_callers() {
  require_fast_clock
  timeout 120 env LD_PRELOAD="$LIBRARY" CPUPROFILE=out.prof CPUPROFILE_FREQUENCY=4000 \
    ../host spin 1000 7000
  expect_callers out.prof
  expect_match '^less detail: ' table
}

record_keeps_its_callers() {
  require_fast_clock
  cpuprof record -F 4000 -o out.prof ../host spin 1000 7000 2>summary
  expect_match 'less detail: ' summary
  expect_callers out.prof
  expect_in_headings 'less detail: ' out.prof
  cpuprof list spin out.prof >listing
  expect_match '^less detail: ' listing
}

a_heap_profile_keeps_both_ends_of_its_stacks() {
  cpuprof record --heap --heap-rate 1 -o out.prof ../host allocate 1000 4000 2>summary
  expect_match 'overflow: [0-9.]+% has \[omitted\]' summary
  expect_callers --type alloc_objects out.prof
  expect_match '^ *4000 .* allocate$' table
}

every_report_shows_overflow() {
  printf '%s\n' 'main;work 9999' '[overflow];work 1' >out.folded
  expect_in_headings 'overflow: 0.1% has no callers' out.folded
  echo 'main;work 9999' >whole.folded
  cpuprof top whole.folded >table
  if grep -q overflow table; then fail "a whole profile is said to overflow"; fi
}

run_tests a_host_keeps_its_callers record_keeps_its_callers \
  a_heap_profile_keeps_both_ends_of_its_stacks every_report_shows_overflow
