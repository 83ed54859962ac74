#!/usr/bin/env bash
# A thread that is hard to sample is sampled all the same, or the profile says why not.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

readonly HOST=$BUILDDIR/tests/live/unsampled_host

# run STATE [VARIABLE=VALUE...]: leaves the files table and folded.
run() {
  timeout 120 env "${@:2}" "$HOST" "$LIBRARY" "$1"
  "$BUILDDIR/cpuprof" top out.prof >table 2>&1
  "$BUILDDIR/cpuprof" convert -o out.folded out.prof
}

a_profile_that_lacks_nothing_gives_no_reason() {
  run plain LD_PRELOAD="$LIBRARY"
  if grep 'not sampled' table; then fail "it gave one"; fi
}

a_thread_whose_alternate_stack_barely_holds_the_signal_is_sampled() {
  run cramped LD_PRELOAD="$LIBRARY"
  expect_ms ';odd_main;burn_odd' out.folded 455 545
  run cramped
  expect_ms ';odd_main;burn_odd' out.folded 375 545
}

a_thread_that_blocks_the_signal_is_named_with_that_reason() {
  local preload
  for preload in "$LIBRARY" ''; do
    run blocking LD_PRELOAD="$preload"
    expect_match 'not sampled: thread "odd": it blocks SIGPROF' table
    expect_ms '\[unsampled\]' out.folded 450 560
  done
}

# Half of the limit is ours, and the first thread takes that one timer. The count of queued signals
# is the user's, so a namespace keeps other processes out of it.
a_thread_without_a_timer_is_named_with_that_reason() {
  unshare --user true 2>/dev/null || skip "it needs a user namespace"
  run plain unshare --user prlimit --sigpending=3 env LD_PRELOAD="$LIBRARY"
  expect_match 'not sampled: thread "odd": no timer was left' table
}

run_tests a_profile_that_lacks_nothing_gives_no_reason \
  a_thread_whose_alternate_stack_barely_holds_the_signal_is_sampled \
  a_thread_that_blocks_the_signal_is_named_with_that_reason \
  a_thread_without_a_timer_is_named_with_that_reason
