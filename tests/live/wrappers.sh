#!/usr/bin/env bash
# What a host sees of the wrappers.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require go

readonly SHOW=(show /proc/thread-self/status show /proc/self/timers)

kernel_view() { grep -E '^(Threads|SigBlk|SigIgn|SigCgt|signal|notify):' stdout; }

while_idle_the_kernel_sees_no_thread_timer_handler_or_changed_mask() {
  local steps=("${SHOW[@]}" child "${SHOW[@]}" _exit 0 end exec "$SCRIPTED_HOST" "${SHOW[@]}")
  timeout 120 "$SCRIPTED_HOST" "${steps[@]}" >stdout
  kernel_view >plain
  preloaded "$SCRIPTED_HOST" "${steps[@]}"
  kernel_view | diff plain - || fail "the idle library shows"
  scripted out.prof "${steps[@]}"
  if kernel_view | cmp -s plain -; then fail "even a running profile does not show"; fi
}

a_host_that_takes_sigprof_gets_its_own_ticks_and_the_profile_says_so() {
  scripted out.prof first 100 own-sigprof 500
  local ticks
  ticks=$(printed ticks)
  ((ticks >= 25 && ticks <= 65)) || fail "the host had $ticks ticks of 50"
  pprof -comments out.prof >comments
  expect_match SIGPROF comments
  scripted quiet.prof first 100
  if pprof -comments quiet.prof | grep SIGPROF; then fail "a comment without a cause"; fi
}

run_tests while_idle_the_kernel_sees_no_thread_timer_handler_or_changed_mask \
  a_host_that_takes_sigprof_gets_its_own_ticks_and_the_profile_says_so
