#!/usr/bin/env bash
# Ranges of time, slow spans, and cpuprof spans: exactly on made-up files, and on real runs.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require /usr/bin/python3

readonly HOST=$SCRATCH/requests_host
$CC -O2 -I"$SRCDIR/include" -I"$SRCDIR/tests" -o "$HOST" "$SRCDIR/tests/cli/requests_host.c" \
  -L"$BUILDDIR/.libs" -Wl,-rpath,"$BUILDDIR/.libs" -lcpuprof

cpuprof() { timeout 120 "$BUILDDIR/cpuprof" "$@"; }
make_profile() { /usr/bin/python3 "$SRCDIR/tests/cli/timed_profile.py" >"$1"; }

# expect_stacks 'STACK MS, ...' ARGUMENT...: all that is left of the profile.
expect_stacks() {
  local found
  found=$(cpuprof convert --format folded -o - "${@:2}" | sed 's/^.*main;//' |
    awk '{ sum[$1] += $NF / 1e6 } END { for (key in sum) print key, sum[key] }' | sort | paste -sd,)
  [[ $found == "$1" ]] || fail "'$found', not '$1', for ${*:2}"
}

# total_ns FUNCTION ARGUMENT...: with its callees.
total_ns() { cpuprof top --json "${@:2}" | sed -n "s/.*\"name\": \"$1\".*\"total\": \([0-9]*\).*/\1/p"; }

# This is also what tests/fixtures/timeline.prof was made from.
make_example() {
  make_profile "$1" <<'END'
start 1700000000 4000
event main;a 1 1000 7 pid=7 thread=one
event main;a 1 1500 7 pid=7 thread=one
event main;b 2 1500 8 pid=7 thread=two
event main;b 4 1500 7 pid=9 thread=other
event main;wait 1000 3000 7 1000 pid=7 thread=one
event [unsampled] 16 0 0
span slow 1400 2500 7 pid=7 thread=one
span inner 1450 1550 7 pid=7 thread=one
span fast 1490 1510 8 5 pid=7 thread=two
span stuck 2900 4000 7 open pid=7 thread=one
END
}

a_range_cuts_at_the_nanosecond_and_splits_a_wait() {
  local file
  make_example p
  for file in p "$SRCDIR/tests/fixtures/timeline.prof"; do
    expect_stacks '[unsampled] 16,a 2,b 6,wait 1000' "$file"
    expect_stacks 'a 1,b 6,wait 250' "$file" --since +1.5s --until +2250ms
    expect_stacks 'a 1,wait 600' "$file" --slower-than 1s
  done
  expect_stacks '[unsampled] 16,a 2,b 6,wait 1000' p --since +0 --until +4
  expect_stacks 'a 1' p --until 1700000001.5
  expect_stacks 'a 2,b 6' p --until 1700000001.500000001
  expect_stacks 'wait 100' p --since 2023-11-14T22:13:22.9Z
  cpuprof top p --since +1.5s --until +2.25s >table
  expect_match '^Total cpu: 257.00 ms in 750.00 ms' table
  expect_match '^range: \+1.500s to \+2.250s, without the 16.00 ms .* no time' table
  cpuprof convert p --since +2s -o part.prof
  expect_stacks 'wait 500' part.prof --until +0.5s
  expect_failure 'runs from \+0.000s to \+4.000s' cpuprof top p --since +5s
  expect_failure 'later than' cpuprof top p --since +2s --until +1s
  expect_failure 'takes a time' cpuprof top p --since +soon
}

several_files_and_windows_count_from_the_earliest() {
  make_example p
  printf 'start 1700000002 1000\nevent main;late 1 500 3\n' | make_profile q
  expect_stacks 'late 1,wait 200' q p --since +2.4s --until +2.6s
  mkdir w
  cpuprof convert p -o w/20231114T221320.000000000Z-4000ms-7-00000001.cpu.pb.zst
  echo 'main;untimed 5000000' | cpuprof convert - -o untimed.prof
  cpuprof convert q -o w/20231114T221322.000000000Z-1000ms-3-00000002.cpu.pb.zst
  expect_stacks 'late 1,wait 200' w --since +2.4s --until +2.6s
  expect_stacks 'a 1' w --until +1.2s
  expect_failure 'CPUPROFILE_TIMELINE=1' cpuprof top untimed.prof --since +1s
  expect_failure 'CPUPROFILE_TIMELINE=1' cpuprof top untimed.prof --slower-than 1s
  expect_failure 'CPUPROFILE_TIMELINE=1' cpuprof spans untimed.prof
  expect_failure 'cpuprof_span_begin' cpuprof top q --slower-than 1s
}

spans_choose_the_samples_of_their_own_thread_and_process() {
  make_example p
  expect_stacks 'a 1' p --span inner
  expect_stacks 'wait 100' p --span stuck --slower-than 1s
  expect_stacks 'a 1,b 2,wait 600' p --slower-than 20ms 2>stderr
  expect_match '4 of those spans were only counted' stderr
  expect_stacks 'b 2' p --label thread_id=8
  expect_stacks 'b 4' p --label thread_id=7 --label pid=9
  cpuprof spans --json p --thread two >table
  expect_match '"fast", "count": 5,' table
  if grep -E '"(slow|stuck)",' table; then fail "another thread's spans are listed"; fi
}

diff_compares_two_moments() {
  make_example p
  cpuprof diff p --old-since +0.5s --old-until +1.25s --since +1.25s --until +2s >table 2>stderr
  expect_match '1.00 ms +7.00 ms .*\[total\]' table
  expect_match '^old: range: \+0.500s to \+1.250s' table
  expect_silence
  cpuprof diff p p --old-until +1.25s >table 2>stderr
  expect_match 'lasts 1.250 s and the new one 4.000 s' stderr
}

spans_gives_ranks_and_the_outermost_function_that_differs() {
  {
    echo 'start 1700000000 9000'
    for i in {1..200}; do
      echo "span get $((i * 10)) $((i * 10 + 2 + i / 151)) 1"
      echo "event main;get;parse 2 $((i * 10 + 1)) 1"
      echo "span put $((i * 10)) $((i * 10 + 2)) 2"
      echo "event main;put;copy 2 $((i * 10 + 1)) 2"
    done
    echo $'span get 5000 5100 1\nevent main;get;parse 10 5001 1\nevent main;get;rehash;copy 90 5050 1'
    echo $'span put 5000 5090 2\nevent main;put;copy 20 5050 2'
    echo 'span get 8990 9000 1 open'
  } | make_profile p
  cpuprof spans p >table
  expect_match '^ +201 +2.00 ms +3.00 ms +100.00 ms  get \(and 1 unfinished\)$' table
  expect_match '90% in rehash, against 0% of the others' table
  expect_match '100% in copy, against 100% of the others' table
  expect_match 'for 78% of their time the slow ones did not run' table
  expect_match '--since \+5.000s --until \+5.100s --label thread_id=1$' table
}

# expect_share PART WHOLE LEAST MOST: in percent.
expect_share() {
  ((100 * $1 >= $3 * $2 && 100 * $1 <= $4 * $2)) || fail "$1 of $2 is not $3% to $4%"
}

a_tree_has_one_time_base_and_all_its_spans() {
  cpuprof record -o p -- "$HOST" 150 tree >stdout 2>stderr
  expect_match 'The slowest span, request' stderr
  local range=(--since "$(printed compute-since)" --until "$(printed compute-until)")
  cpuprof spans --json p >table
  expect_match '"request", "count": 302, "unfinished": 0' table
  expect_match '"brief", "count": 200000,' table
  expect_match '"stuck", "count": 0, "unfinished": 2' table
  cpuprof convert p "${range[@]}" --focus compute -o part.prof
  expect_share "$(total_ns compute part.prof)" "$(total_ns compute p)" 99 100
  require go
  pprof -top -unit ns p >theirs
  expect_match "of $(cpuprof top --json p | sed -n '1s/.*"total": \([0-9]*\).*/\1/p')ns total" theirs
}

slow_requests_show_what_they_computed_and_waited_for() {
  cpuprof record --wall -o p -- "$HOST" 3000 >stdout 2>stderr
  local range=(--since "$(printed compute-since)" --until "$(printed compute-until)")
  expect_share "$(total_ns compute p "${range[@]}")" "$(total_ns main p "${range[@]}")" 95 100
  local compute nap due
  compute=$(total_ns compute p --slower-than 100ms) nap=$(total_ns nap p --slower-than 100ms)
  due=$((100 * $(printed compute) / ($(printed compute) + $(printed nap))))
  expect_share "$compute" $((compute + nap)) $((due - 5)) $((due + 5))
  cpuprof spans p >table
  expect_match '^ +3002 +1\.[0-9]+ ms .* request$' table
  expect_match '% in (compute|nap), against 0%' table
}

times_are_optional_and_outlive_a_kill() {
  cpuprof record --no-timeline -o p -- "$HOST" 0 2>stderr
  expect_failure 'needs the times' cpuprof spans p
  CPUPROFILE=killed.prof CPUPROFILE_TIMELINE=1 "$HOST" 100000 >/dev/null &
  await cpuprof spans killed.prof >table 2>&1
  kill -9 $!
  cpuprof top killed.prof --since +1ms --slower-than 500us >table
  expect_match ' usual$' table
}

the_variables_keep_the_last_second_or_the_slow_spans() {
  CPUPROFILE=last.prof CPUPROFILE_LAST=150ms CPUPROFILE_CLOCK=wall "$HOST" 600 >stdout
  cpuprof top -n 0 last.prof >table
  expect_match ' in 150.00 ms$' table
  if grep -E ' (compute|nap)$' table; then fail "the file has older samples"; fi
  CPUPROFILE=slow.prof CPUPROFILE_SLOWER_THAN=0.19 CPUPROFILE_CLOCK=wall "$HOST" 30 >stdout
  cpuprof top -n 0 slow.prof >table
  expect_match '^only the samples inside spans of 190 ms or more' table
  expect_match ' compute$' table
  expect_match ' nap$' table
  CPUPROFILE_SLOWER_THAN=100us "$HOST" 0 2>stderr
  expect_match 'CPUPROFILE_SLOWER_THAN=100us is not' stderr
}

run_tests a_range_cuts_at_the_nanosecond_and_splits_a_wait \
  several_files_and_windows_count_from_the_earliest \
  spans_choose_the_samples_of_their_own_thread_and_process diff_compares_two_moments \
  spans_gives_ranks_and_the_outermost_function_that_differs \
  a_tree_has_one_time_base_and_all_its_spans \
  slow_requests_show_what_they_computed_and_waited_for times_are_optional_and_outlive_a_kill \
  the_variables_keep_the_last_second_or_the_slow_spans
