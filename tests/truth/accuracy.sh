#!/usr/bin/env bash
# A short, loose form of bench/truth.sh. One second holds only 250 ticks, so an estimate from ticks is
# off by about 5% by chance alone; the faults that this guards against cost 50% or more.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
# shellcheck source=tests/truth/measure.sh
source "$SRCDIR/tests/truth/measure.sh"

readonly LIMIT=25

# expect_truth CLOCK SCENARIO...
expect_truth() {
  local scenario error
  for scenario in "${@:2}"; do
    error=$(our_error "$scenario" 1.5 CPUPROFILE_CLOCK="$1") || fail "$scenario did not run"
    echo "$scenario with $1: $error%"
    if exceeds "$error" $LIMIT; then fail "$scenario is $error% wrong with the clock $1"; fi
  done
}

# profile_with VARIABLE=VALUE...: leaves the table in out.txt.
profile_with() { preloaded CPUPROFILE=out.txt CPUPROFILE_FREQUENCY=1000 "$@" "$TRUTH" split 0.5; }

achieved_hz() { sed -n 's/^clock: .* \([0-9]*\) Hz achieved/\1/p' out.txt; }

timers_alone_give_true_shares() { expect_truth timer split threads brief kernel; }

kernel_time_and_brief_threads_are_placed() { expect_truth auto brief short_calls faults pool; }

perf_resolves_work_in_step_with_the_tick() {
  profile_with
  local refusal
  if refusal=$(grep -o 'the perf clock is not used.*' out.txt); then skip "$refusal"; fi
  expect_match '^clock: perf, 1000 Hz asked' out.txt
  (($(achieved_hz) > 700 && $(achieved_hz) < 1100)) || fail "$(achieved_hz) Hz achieved"
  expect_truth auto lockstep loop_1000hz loop_1016180ns
  local error
  error=$(recorded_error loop_1000000ns 1)
  if exceeds "$error" $LIMIT; then fail "a recorded loop is $error% wrong"; fi
}

# expect_locked COMMAND...: a thread that waits for a processor stands still where the tick left it,
# so on a busy machine there may be nothing to see.
expect_locked() {
  for _ in 1 2 3; do
    CPUPROFILE_CLOCK=timer CPUPROFILE_FREQUENCY=1000 "$@" ./in_step 3 >stdout 2>stderr
    if grep -q '^samples seem locked to the kernel.s tick' out.txt; then return; fi
    (($(printed running) < 90)) || fail "no word of it: $(head out.txt)"
  done
  skip "the machine is too busy"
}

timers_in_step_with_a_loop_say_so() {
  $CC -O2 -o in_step "$SRCDIR/tests/truth/in_step.c"
  expect_locked preloaded CPUPROFILE=out.txt
  expect_locked timeout 120 "$BUILDDIR/cpuprof" record -o out.txt
  expect_match 'samples seem locked' stderr
}

other_programs_are_not_said_to_be() {
  for scenario in split bursty; do
    preloaded CPUPROFILE=out.txt CPUPROFILE_CLOCK=timer CPUPROFILE_FREQUENCY=1000 "$TRUTH" $scenario 1.5
    if grep locked out.txt; then fail "$scenario is not in step"; fi
  done
}

the_profile_names_the_clock_that_it_used() {
  profile_with CPUPROFILE_CLOCK=timer
  expect_match '^clock: timer, 1000 Hz asked' out.txt
  profile_with CPUPROFILE_CLOCK=sundial
  expect_match '^cpuprof: CPUPROFILE_CLOCK=sundial' stderr
}

the_measure_notices_a_wrong_profile() {
  printf 'part_a 1\npart_b 1\n' >real
  printf 'part_a 1.5\npart_b 0.25\npart_b 0.25\n' >seen
  [[ $(error_percent real seen) == 50.0 ]] || fail "it gave $(error_percent real seen)"
  exceeds 50.0 $LIMIT || fail "50% passed"
}

run_tests the_measure_notices_a_wrong_profile the_profile_names_the_clock_that_it_used \
  timers_alone_give_true_shares kernel_time_and_brief_threads_are_placed \
  perf_resolves_work_in_step_with_the_tick timers_in_step_with_a_loop_say_so \
  other_programs_are_not_said_to_be
