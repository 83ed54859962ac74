#!/usr/bin/env bash
# Where the collector's time goes, as a percent of a real program's CPU time. Each row is the round
# with the median share of checkpoints, which have a target.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly METER=$BUILDDIR/bench/.libs/collector_meter.so CHECKPOINT_TARGET=0.2

print_median() {
  awk '{ for (i = 2; i <= NF; i++) printf "%.3f ", 100 * $i / $1; print "" }' times | sort -nk3 |
    awk -v what="$1" -v most=$CHECKPOINT_TARGET '
      { rows[NR] = $0 }
      END {
        printf "  %-20s", what
        count = split(rows[int(NR / 2) + 1], shares)
        for (i = 1; i <= count; i++)
          printf " %11s", shares[i]
        missed = count == 0 || shares[3] > most
        print "   target " most ": " (missed ? "MISSED" : "met")
        exit missed
      }' || missed=1
  rm times
}

echo "The collector's jobs, in percent of the program's CPU time"
printf '  %-20s' ''
printf ' %11s' samples names checkpoints 'last write' 'the rest'
echo
for name in ${ONLY:-sqlite python clangxx}; do
  workload "$name"
  for freq in 100 1000; do
    for _ in $(rounds); do
      quietly LD_PRELOAD="$METER" COLLECTOR_METER="$PWD/times" CPUPROFILE=out.prof \
        CPUPROFILE_FREQUENCY=$freq "${command[@]}"
    done
    print_median "$name at $freq Hz"
  done
done
finish
