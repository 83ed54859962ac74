#!/usr/bin/env bash
# The environment selects wall time, in optimised code and in code that is not.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

for level in 0 2; do
  $CC -O$level -pthread -I"$SRCDIR/tests" -o "host$level" "$SRCDIR/tests/api/waiting_host.c"
done

# expect_wall HOST VARIABLE=VALUE: a busy machine stretches the run, so it gives the upper bounds.
expect_wall() {
  local start_us=${EPOCHREALTIME/./} most_ms
  preloaded CPUPROFILE=out.folded "$2" "$SCRATCH/$1"
  most_ms=$(((${EPOCHREALTIME/./} - start_us) / 1000 + 20))
  expect_silence
  expect_ms ';main;burn' out.folded 140 $((most_ms - 340))
  expect_ms ';main;doze;' out.folded 300 $((most_ms - 140))
  expect_ms ';wait_at_gate;' out.folded 480 "$most_ms"
  (($(printed interruptions) <= 5)) || fail "an idle thread had $(cat stdout)"
}

the_clock_variable_selects_wall_time() { expect_wall host2 CPUPROFILE_CLOCK=wall; }
the_realtime_variable_does_too() { expect_wall host2 CPUPROFILE_REALTIME=1; }
unoptimised_code_is_left_alone_when_idle() { expect_wall host0 CPUPROFILE_CLOCK=wall; }

without_them_no_wait_is_interrupted_or_counted() {
  preloaded CPUPROFILE=out.folded "$SCRATCH/host2"
  expect_match '^interruptions 0$' stdout
  expect_ms 'doze|wait_at_gate' out.folded 0 20
}

the_file_names_its_sample_type() {
  preloaded CPUPROFILE=out.prof CPUPROFILE_CLOCK=wall "$SCRATCH/host2"
  require go
  pprof -raw out.prof >raw
  expect_match '^samples/count wall/nanoseconds' raw
  expect_match 'state:\[waiting\]' raw
  expect_match 'state:\[running\]' raw
}

# The threads outnumber the visits that a second allows, so many end long after their last visit.
threads_that_end_keep_their_time_and_none_goes_to_us() {
  local count slept_ms
  $CC -O2 -pthread -I"$SRCDIR/tests" -o sleepers "$SRCDIR/tests/api/sleepers_host.c"
  for count in 2000 3000; do
    preloaded CPUPROFILE=out.folded CPUPROFILE_CLOCK=wall CPUPROFILE_FREQUENCY=1000 ./sleepers $count
    slept_ms=$(printed slept)
    expect_ms ';sleeper' out.folded $((slept_ms * 95 / 100)) $((slept_ms * 110 / 100))
    expect_ms 'on_thread_end|lock_acquire' out.folded 0 $((slept_ms / 100))
  done
}

a_thread_that_moves_during_its_walk_gets_no_false_stack() {
  $CC -O2 -I"$SRCDIR/tests" -o restless "$SRCDIR/tests/api/restless_host.c"
  preloaded CPUPROFILE=out.folded CPUPROFILE_CLOCK=wall CPUPROFILE_FREQUENCY=2000 ./restless
  expect_match ';main;(left|right)_outer;' out.folded
  expect_ms 'never_waits;|left.*right|right.*left|truncated' out.folded 0 0
}

a_first_thread_that_has_ended_takes_no_time() {
  $CC -O2 -pthread -o host "$SRCDIR/tests/hosts/main_thread_exit.c"
  preloaded CPUPROFILE=out.folded CPUPROFILE_CLOCK=wall ./host
  expect_ms hot_main_thread_exit out.folded 550 60000
  expect_ms 'unknown|unsampled' out.folded 0 200
}

run_tests a_first_thread_that_has_ended_takes_no_time \
  the_clock_variable_selects_wall_time the_realtime_variable_does_too \
  unoptimised_code_is_left_alone_when_idle without_them_no_wait_is_interrupted_or_counted \
  the_file_names_its_sample_type threads_that_end_keep_their_time_and_none_goes_to_us \
  a_thread_that_moves_during_its_walk_gets_no_false_stack
