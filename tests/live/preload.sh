#!/usr/bin/env bash
# Profiling a program through LD_PRELOAD and the environment.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

without_a_variable_nothing_happens() {
  preloaded "$PLAIN_HOST" 10 0
  preloaded CPUPROFILE= "$PLAIN_HOST" 10 0
  expect_silence
  expect_files
}

the_program_keeps_its_output_and_status_and_every_thread_is_sampled() {
  local status=0
  preloaded CPUPROFILE=out.folded CPUPROFILE_FREQUENCY=1000 "$PLAIN_HOST" 300 7 || status=$?
  [[ $status == 7 && $(<stdout) == 'done' ]] || fail "status $status, output $(<stdout)"
  expect_silence
  expect_files out.folded
  expect_ms '_start;.*;main;burn_in_main' out.folded 265 335
  expect_ms ';helper_main;burn_in_helper' out.folded 265 335
}

threads_have_names_unless_they_are_merged() {
  preloaded CPUPROFILE=apart.gz CPUPROFILE_MERGE_THREADS=0 "$PLAIN_HOST" 100 0
  preloaded CPUPROFILE=merged.gz CPUPROFILE_MERGE_THREADS=1 "$PLAIN_HOST" 100 0
  gzip -d apart.gz merged.gz
  expect_match sidekick apart
  expect_match burn_in_helper merged
  if grep sidekick merged; then fail "a thread's name is left"; fi
}

a_relative_path_is_fixed_at_the_start() {
  mkdir elsewhere
  preloaded CPUPROFILE=out.txt "$PLAIN_HOST" 100 0 elsewhere
  expect_match burn_in_main out.txt
}

percent_p_is_the_process_id() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  timeout 120 bash -c 'echo $$ >pid; LD_PRELOAD=$LIBRARY CPUPROFILE=out-%p.txt exec "$PLAIN_HOST" 100 0'
  expect_match burn_in_main "out-$(<pid).txt"
}

# expect_complaint PATTERN VARIABLE=VALUE...
expect_complaint() {
  preloaded "${@:2}" "$PLAIN_HOST" 30 0 || fail "${*:2} harmed the program"
  [[ $(<stdout) == 'done' && $(wc -l <stderr) == 1 ]] || fail "${*:2} gave: $(cat stdout stderr)"
  expect_match "^cpuprof: .*$1" stderr
}

a_bad_value_gives_one_line_and_the_program_runs_on() {
  local value
  for value in fast -1 1000001 99999999999999999999 100x $'1\n2'; do
    expect_complaint CPUPROFILE_FREQUENCY CPUPROFILE=out.prof CPUPROFILE_FREQUENCY="$value"
  done
  expect_complaint CPUPROFILE_MERGE_THREADS CPUPROFILE=out.prof CPUPROFILE_MERGE_THREADS=maybe
}

an_unwritable_path_gives_one_line_and_the_program_runs_on() {
  expect_complaint 'missing/out.prof.*No such file' CPUPROFILE=missing/out.prof
  expect_complaint 'too long' CPUPROFILE="$(printf 'x%.0s' {1..5000})"
  expect_files
}

run_tests without_a_variable_nothing_happens \
  the_program_keeps_its_output_and_status_and_every_thread_is_sampled \
  threads_have_names_unless_they_are_merged a_relative_path_is_fixed_at_the_start \
  a_bad_value_gives_one_line_and_the_program_runs_on \
  an_unwritable_path_gives_one_line_and_the_program_runs_on percent_p_is_the_process_id
