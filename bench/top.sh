#!/usr/bin/env bash
# `cpuprof top` on 100,000 distinct stacks against `go tool pprof -top`, and on ten times as many.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require go /usr/bin/time
PATH=$BUILDDIR:$PATH

readonly ROUNDS=${ROUNDS:-5}

# generate COUNT: stacks of 10 to 40 frames among 5,000 functions, made distinct by the last two.
generate() {
  awk -v count="$1" 'BEGIN {
    srand(1)
    for (i = 0; i < count; i++) {
      at = 0
      for (depth = 8 + int(rand() * 31); depth > 0; depth--) {
        at = (at * 31 + 1 + int(rand() * 3)) % 5000
        printf "work_%d;", at
      }
      printf "work_%d;work_%d %d\n", i / 5000, i % 5000, 1 + rand() * 100
    }
  }' | cpuprof convert - -o "$1.prof"
}

# measure COMMAND...: prints its elapsed seconds, CPU seconds and peak KiB. Go uses several cores,
# so the race is judged by elapsed time.
measure() {
  local TIMEFORMAT='%3R %3U %3S'
  { time /usr/bin/time -f %M -o peak "$@" >table 2>errors; } 2>spent || fail "$1: $(cat errors)"
  awk -v peak="$(<peak)" '{ print $1, $2 + $3, peak }' spent
}

# verdict WHAT COLUMN OVER-COLUMN UNIT least|most TARGET: judges the median of the rounds' ratios.
verdict() {
  awk -v a="$2" -v b="$3" '{ print $a / $b, $a, $b }' rounds | sort -g |
    awk -v what="$1" -v unit="$4" -v side="$5" -v target="$6" -v median=$(((ROUNDS + 1) / 2)) '
      NR == median {
        missed = side == "least" ? $1 < target : $1 > target
        printf "  %-26s %g against %g %s: %.1fx, target at %s %gx: %s\n", what, $2, $3, unit, $1,
          side, target, missed ? "MISSED" : "met"
        exit missed
      }'
}

echo "top on 100,000 distinct stacks"
generate 100000
generate 1000000
go tool pprof -top 100000.prof >theirs 2>errors
total=$(cpuprof top --json 100000.prof | sed -n '1s/.*"total": \([0-9]*\).*/\1/p')
expect_match "of $total total" theirs
for ((round = 0; round < ROUNDS; round++)); do
  ours=$(measure cpuprof top 100000.prof)
  larger=$(measure cpuprof top 1000000.prof)
  theirs=$(measure go tool pprof -top 100000.prof)
  echo "$ours $larger $theirs"
done >rounds
status=0
verdict "pprof's time to ours" 7 1 s least 5 || status=1
verdict "pprof's memory to ours" 9 3 KiB least 3 || status=1
verdict "ten times the stacks, CPU" 5 2 s most 12 || status=1
exit $status
