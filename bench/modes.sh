#!/usr/bin/env bash
# The kernel's share of a program's time, on each clock, against perf's. perf needs privileges to
# sample the kernel; without them, the peer is the kernel's own count.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly TARGET_POINTS=5
"${CC:-cc}" -O2 -g -I"$SRCDIR/tests" -o host "$SRCDIR/tests/cli/modes_host.c"

ours() {
  quietly CPUPROFILE_CLOCK="$1" "$BUILDDIR/cpuprof" record -F "$2" -o p -- ./host 4000 "$3"
  "$BUILDDIR/cpuprof" top --by mode p | awk '$NF == "kernel" { share = $3 + 0 } END { print share + 0 }'
}

theirs() {
  quietly perf record -o perf.data ./host 4000 "$1"
  perf report -i perf.data --stdio --sort dso 2>/dev/null |
    awk '/kernel/ && !/^#/ { print $1 + 0; found = 1; exit } END { exit !found }' ||
    awk '{ print $2 }' output
}

echo "The kernel's share in percent, target within $TARGET_POINTS points"
printf '  %-12s %8s %12s %12s %12s\n' work perf 'timer 100' 'timer 1000' 'perf 1000'
for work in touch fill_fresh fill_warm call compute; do
  echo "$work $(theirs $work) $(ours timer 100 $work) $(ours timer 1000 $work) $(ours perf 1000 $work)" |
    awk -v most=$TARGET_POINTS '{
      for (i = 3; i <= 5; i++) missed += $i - $2 > most || $2 - $i > most
      printf "  %-12s %8.1f %12.1f %12.1f %12.1f  %s\n", $1, $2, $3, $4, $5, missed ? "MISSED" : "met"
      exit missed > 0
    }' || missed=1
done
finish
