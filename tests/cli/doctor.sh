#!/usr/bin/env bash
# cpuprof doctor says what a recording then finds.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

CPUPROF=$BUILDDIR/cpuprof

agrees_with_a_recording() {
  "$CPUPROF" doctor >stdout
  expect_match '^tick rate +[0-9]+ Hz' stdout
  expect_match '^DWARF reader +/.*cpuprof-dwarf' stdout
  CPUPROFILE_CLOCK=perf timeout 120 "$CPUPROF" record -o cpu.txt "$SCRIPTED_HOST" first 100 2>stderr
  if grep -q '^perf clock *allowed' stdout; then
    expect_match 'clock: perf' cpu.txt
  else
    expect_match 'perf clock is not used' stderr
  fi
}

reports_a_low_limit() {
  (ulimit -i 50 && "$CPUPROF" doctor >stdout)
  expect_match 'at most 50$' stdout
  expect_match 'ulimit -i' stdout
}

survives_a_filter_that_kills_for_perf() {
  $CC -o filtered "$SRCDIR/tests/cli/filtered.c"
  ./filtered true || skip "no seccomp filter can be installed"
  ./filtered "$CPUPROF" doctor >stdout
  expect_match 'refused: asking for it kills' stdout
  expect_match 'a filter is in force' stdout
  timeout 120 ./filtered "$CPUPROF" record -F 2000 "$SCRIPTED_HOST" first 100 2>stderr
  expect_match 'perf clock is not used, as a seccomp filter' stderr
}

run_tests agrees_with_a_recording reports_a_low_limit survives_a_filter_that_kills_for_perf
