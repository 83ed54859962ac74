#!/usr/bin/env bash
# Waits for locks are blamed on the stacks that held them.
# shellcheck disable=SC2016 # the inner shell expands these
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

readonly LIBS=$BUILDDIR/.libs HOST=$SCRATCH/host CPUPROF=$BUILDDIR/cpuprof

build() {
  $CC -D_GNU_SOURCE -I"$SRCDIR/include" "$SRCDIR/tests/probes/holders_host.c" "$@" -pthread \
    -L"$LIBS" "-Wl,-rpath,$LIBS" -lcpuprof
}
build -o "$HOST"

# play SCENE [VARIABLE=VALUE...]
play() {
  preloaded LD_PRELOAD="$LIBS/libcpuprof-block.so" CPUPROFILE_HOLDERS=holders.prof \
    CPUPROFILE_BLOCK=block.prof "${@:2}" "${PROGRAM:-$HOST}" "$1"
  expect_silence
}

# sum PATTERN CONVERT-ARGUMENT...: the weight of the stacks that match.
sum() {
  : >"$SCRATCH/sum.folded"
  "$CPUPROF" convert -o "$SCRATCH/sum.folded" "${@:2}" 2>/dev/null
  grep -E "$1" "$SCRATCH/sum.folded" | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# expect_near WHAT VALUE TRUTH: within a tenth.
expect_near() {
  (($3 > 0 && $2 * 10 >= $3 * 9 && $2 * 10 <= $3 * 11)) ||
    fail "$1 is $2, not $3: $("$CPUPROF" tree holders.prof)"
}

# expect_blamed PATTERN: those stacks have the delay that the waiters measured.
expect_blamed() {
  expect_near "the delay of $1" "$(sum "$1" holders.prof)" "$(printed waited)"
  expect_near "the whole delay" "$(sum . holders.prof)" "$(printed waited)"
  (($(sum . holders.prof --type contentions) == $(printed waits))) || fail "another count of waits"
}

the_holder_has_the_delay_of_every_kind_of_lock() {
  local scene
  for scene in several:mutex c11:mutex through_condition:mutex timeouts:mutex recursive:mutex \
    refused:mutex writer:rwlock readers:rwlock; do
    play "${scene%:*}"
    expect_blamed "${scene%:*};.*culprit"
    expect_near "$scene beside the blocking profile" \
      "$(sum . holders.prof --label "kind=${scene#*:}")" "$(sum . block.prof --label "kind=${scene#*:}")"
  done
}

each_holder_during_a_wait_has_its_own_part() {
  play hand_overs CPUPROFILE_BLOCK_RATE=0
  expect_blamed 'culprit|successor'
  local held_ns
  held_ns=$(awk '$1 == "successor" { sum += $2 } END { printf "%.0f", sum }' stdout)
  (($(sum successor holders.prof) >= held_ns * 99 / 100)) || fail "the successors have too little"
  (($(sum culprit holders.prof) >= 3 * 100000000)) || fail "the first holder has too little"
}

a_holder_that_jumps_to_the_unlock_is_still_named() {
  local flag
  for flag in -fomit-frame-pointer -fno-omit-frame-pointer -O0; do
    build -o optimized -O2 "$flag"
    PROGRAM=./optimized play tail_call
    expect_blamed 'tail_call;jumper '
  done
}

what_is_not_known_has_a_named_frame() {
  play never_released
  expect_blamed '^\[not released\] '
  play shared
  expect_blamed '^\[process-shared lock\] '
}

a_forked_child_has_none_of_its_parents_waiters() {
  play forks
  expect_blamed 'forks;culprit'
  expect_near "the child's delay" "$(sum 'writer;.*culprit' holders_*.prof)" "$(sum . holders_*.prof)"
}

the_api_switches_it_on_and_off() {
  preloaded LD_PRELOAD="$LIBS/libcpuprof-block.so" "$HOST" api
  expect_match 'writer;contend;culprit' api.folded
  if grep -E 'c11|several' api.folded; then fail "it was off during those"; fi
  preloaded "$HOST" api
  expect_match 'needs .*libcpuprof-block.so' stdout
}

record_has_a_tree_with_a_killed_process() {
  timeout 120 "$CPUPROF" record --holders sh -c '"$0" killed; "$0" timeouts' "$HOST" >stdout 2>stderr
  expect_files holders.prof
  expect_near "the moved delay" "$(sum 'timeouts;culprit' holders.prof)" "$(printed waited)"
  (($(sum 'several;.*culprit' holders.prof) >= 400000000)) || fail "the killed holder is missing"
  (($(sum 'not released' holders.prof --type contentions) == 2)) || fail "$(cat stderr)"
  expect_match '^delay: .* in 8 waits$' stderr
  expect_match 'raw futexes.*--wall' stderr
  expect_match 'Next: cpuprof flame holders.prof -o holders.html' stderr
}

the_stored_file_can_be_read() {
  (($(sum 'several;.*culprit' "$SRCDIR/tests/fixtures/holders.prof" --type contentions) == 1)) ||
    fail "$(cat "$SCRATCH/sum.folded")"
}

run_tests the_holder_has_the_delay_of_every_kind_of_lock each_holder_during_a_wait_has_its_own_part \
  a_holder_that_jumps_to_the_unlock_is_still_named \
  what_is_not_known_has_a_named_frame a_forked_child_has_none_of_its_parents_waiters \
  the_api_switches_it_on_and_off record_has_a_tree_with_a_killed_process the_stored_file_can_be_read
