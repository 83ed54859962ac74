#!/usr/bin/env bash
# The blocking profile has what a program waited for, and the program's locks keep their meaning.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require go

readonly BLOCK=$BUILDDIR/.libs/libcpuprof-block.so
readonly WAITS=$BUILDDIR/tests/probes/block_waits MEANINGS=$BUILDDIR/tests/probes/block_meanings

# blocked RATE PROGRAM...
blocked() {
  preloaded LD_PRELOAD="$BLOCK" CPUPROFILE_BLOCK=block.prof CPUPROFILE_BLOCK_RATE="$1" "${@:2}"
  expect_silence
}

# sums PROFILE: prints the leaf, kind, count and delay of each stack.
sums() {
  local index
  for index in 0 1; do
    pprof -traces -sample_index=$index -unit=ns "$1" 2>/dev/null |
      awk '$1 == "kind:" { kind = $2; getline; print $2, kind, $1 + 0 }' >"values.$index"
  done
  awk '{ key = $1 " " $2; sum[FILENAME, key] += $3; keys[key] } END { for (key in keys)
    printf "%s %.0f %.0f\n", key, sum["values.0", key], sum["values.1", key] }' values.0 values.1
}

# expect_waits PROFILE TOLERANCE-OF-COUNTS: it has each wait that the program printed.
expect_waits() {
  sums "$1" >found
  awk -v tolerance="$2" 'function off(a, b) { return (a > b ? a - b : b - a) / b }
    FILENAME == "found" { count[$1, $2] = $3; delay[$1, $2] = $4; next }
    { seen++ }
    off(count[$1, $2], $3) > tolerance || off(delay[$1, $2], $4) > 0.1 { print; bad = 1 }
    END { exit bad || !seen }' found stdout || fail "those waits differ from: $(cat found)"
}

every_way_of_waiting_has_its_kind_count_and_delay() {
  blocked 1 "$WAITS"
  expect_waits block.prof 0
  if grep -E '^(never_waits|hold_|arrive)' found; then fail "a call that did not wait is there"; fi
}

waits_below_the_rate_are_scaled_up() {
  blocked 300000 "$WAITS" brief
  expect_waits block.prof 0.1
}

a_forked_child_counts_from_zero() {
  blocked 10000 "$WAITS" fork
  sums block.prof >parent
  sums block_*.prof >child
  expect_match '^wait_lock mutex 3 ' parent
  expect_match '^wait_timedlock mutex 3 ' child
  if grep wait_timedlock parent || grep wait_lock child; then fail "their waits are mixed"; fi
}

contended() { grep -o 'wait_[a-z]*' contention.folded | sort -u; }

a_snapshot_can_have_only_the_contention_while_it_was_on() {
  preloaded LD_PRELOAD="$BLOCK" CPUPROFILE_BLOCK_RATE=0 "$WAITS" contention
  diff <(contended) <(printf '%s\n' wait_lock wait_rd)
}

it_is_on_from_the_moment_the_library_is_loaded() {
  preloaded LD_PRELOAD="$BLOCK" "$WAITS" contention
  (($(contended | wc -l) == 3)) || fail "the wait before the first call is missing: $(contended)"
}

without_the_wrappers_the_error_names_them() {
  expect_status 1 preloaded "$WAITS" contention
  expect_match libcpuprof-block.so stdout
}

every_lock_keeps_its_meaning() {
  local rate word
  timeout 60 "$MEANINGS" >alone
  for word in EOWNERDEAD ENOTRECOVERABLE EDEADLK ETIMEDOUT EINVAL EINTR 'sem_wait: cancelled'; do
    expect_match "$word" alone
  done
  for rate in 0 1; do
    blocked $rate CPUPROFILE_HOLDERS_RATE=$rate "$MEANINGS"
    diff alone stdout || fail "the locks differ at rate $rate"
  done
}

# Such a program's references carry no version, so the loader gives it the oldest.
conditions_work_under_thread_sanitizer() {
  $CC -fsanitize=thread -xc - -o empty <<<'int main(void) { return 0; }' ||
    skip "$CC has no ThreadSanitizer"
  $CC -O2 -D_GNU_SOURCE -fsanitize=thread -I"$SRCDIR/include" "$SRCDIR/tests/probes/block_waits.c" \
    "$LIBRARY" -Wl,-rpath,"${LIBRARY%/*}" -o sanitized
  timeout -s KILL 60 env LD_PRELOAD="$BLOCK" CPUPROFILE_HOLDERS_RATE=1 ./sanitized contention >stdout
  expect_match '^wait_cond ' stdout
}

run_tests conditions_work_under_thread_sanitizer it_is_on_from_the_moment_the_library_is_loaded \
  every_lock_keeps_its_meaning every_way_of_waiting_has_its_kind_count_and_delay \
  waits_below_the_rate_are_scaled_up a_forked_child_counts_from_zero \
  a_snapshot_can_have_only_the_contention_while_it_was_on without_the_wrappers_the_error_names_them
