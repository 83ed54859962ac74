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

# filter_with FLAG...: builds ./filtered, for a machine that has perf.
filter_with() {
  "$CPUPROF" doctor | grep '^perf clock *allowed' >/dev/null || skip "the perf clock is refused"
  $CC "$@" -o filtered "$SRCDIR/tests/cli/filtered.c"
  ./filtered grep -q Seccomp_filters /proc/self/status || skip "seccomp filters are not counted"
}

# expect_clock CLOCK [VARIABLE=VALUE...]: of a preloaded program under ./filtered.
expect_clock() {
  timeout 120 ./filtered env LD_PRELOAD="$LIBRARY" CPUPROFILE=cpu.txt CPUPROFILE_FREQUENCY=1000 \
    "${@:2}" "$SCRIPTED_HOST" first 200
  expect_match "^clock: $1" cpu.txt
}

a_filter_that_allows_perf_gets_it() {
  filter_with -DCALL=SYS_reboot
  expect_clock perf
  timeout 120 ./filtered "$CPUPROF" record -F 1000 -o cpu.txt "$SCRIPTED_HOST" first 200 2>stderr
  expect_match '^clock: perf' cpu.txt
  # This variable promises that no program is started.
  expect_clock timer CPUPROFILE_DWARF=0
  expect_match 'could not be tried safely' cpu.txt
}

a_filter_that_kills_for_any_step_of_perf_does_not() {
  for call in perf_event_open ioctl; do
    filter_with -DCALL=SYS_$call
    expect_clock timer
    expect_match 'a seccomp filter would kill' cpu.txt
  done
}

a_trial_does_not_vouch_for_a_later_filter() {
  filter_with -DCALL=SYS_reboot
  $CC -o deadly "$SRCDIR/tests/cli/filtered.c"
  timeout 120 ./filtered "$CPUPROF" record -F 1000 ./deadly "$SCRIPTED_HOST" first 100 2>stderr
  expect_match 'could not be tried safely' stderr
}

a_kernel_without_close_range_keeps_perf() {
  local missing=(-DCALL=436 '-DANSWER=SECCOMP_RET_ERRNO|38')
  filter_with "${missing[@]}"
  ./filtered "$CPUPROF" doctor >stdout
  expect_match '^descriptors +private' stdout
  expect_clock perf
  filter_with "${missing[@]}" -DOTHER_CALL=SYS_unshare
  ./filtered "$CPUPROF" doctor >stdout
  expect_match '^descriptors +shared: neither' stdout
  expect_match 'only under cpuprof record' stdout
  expect_clock timer
  expect_match 'would need one of the program.s descriptors' cpu.txt
}

run_tests agrees_with_a_recording reports_a_low_limit survives_a_filter_that_kills_for_perf \
  a_filter_that_allows_perf_gets_it a_filter_that_kills_for_any_step_of_perf_does_not \
  a_trial_does_not_vouch_for_a_later_filter a_kernel_without_close_range_keeps_perf
