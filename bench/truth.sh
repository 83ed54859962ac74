#!/usr/bin/env bash
# The percent of time that each profiler misplaces, loses or invents: the median of three 4 s runs.
# SCENARIOS and LOOP_PERIODS, in nanoseconds, pick some of them.
set -euo pipefail
# shellcheck source=tests/truth/measure.sh
source "$SRCDIR/tests/truth/measure.sh"

readonly RUN_SECONDS=4 AUTO_TARGET=4 LOOP_TARGET=3 TIMER_TARGET=6 TIMER_SCENARIOS=' split threads brief kernel '
# The perf clock's mean period, its half and its double, periods near it, and some that are round.
: "${LOOP_PERIODS=1000000 500000 2000000 1016180 900000 1100000 1200000 333333 250000 3000000}"
: "${SCENARIOS=split threads brief kernel bursty lockstep loop_1000hz loop_100hz loop_60hz
  short_calls faults pool}"

make -s -C "$BUILDDIR" tests/truth/truth
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# gperftools_error SCENARIO HZ
gperftools_error() {
  timeout 120 env LD_PRELOAD=libprofiler.so.0 CPUPROFILE=peer.prof CPUPROFILE_FREQUENCY="$2" \
    "$TRUTH" "$1" $RUN_SECONDS >true.txt 2>/dev/null
  google-pprof --text --no-auto-signal-frm "$TRUTH" peer.prof 2>/dev/null |
    awk -v hz="$2" '$6 ~ /^part_[a-d]$/ { print $6, $4 / hz }' >seen.txt
  error_percent true.txt seen.txt
}

median() { sort -n "$1" | sed -n 2p; }

command -v google-pprof >/dev/null || { echo "install google-perftools for the peer" >&2 && exit 1; }
status=0
printf '\n%-12s %18s %18s %9s %9s\n' scenario 'gperftools 250 Hz' 'gperftools 1 kHz' ours timer
for scenario in $SCENARIOS; do
  rm -f ./*.runs
  for _ in 1 2 3; do
    gperftools_error "$scenario" 250 >>slow.runs
    gperftools_error "$scenario" 1000 >>fast.runs
    our_error "$scenario" $RUN_SECONDS >>auto.runs
    our_error "$scenario" $RUN_SECONDS CPUPROFILE_CLOCK=timer >>timer.runs
  done
  verdict=
  if exceeds "$(median auto.runs)" $AUTO_TARGET ||
    { [[ $TIMER_SCENARIOS == *" $scenario "* ]] && exceeds "$(median timer.runs)" $TIMER_TARGET; }; then
    verdict=MISSED status=1
  fi
  printf '%-12s %18s %18s %9s %9s  %s\n' "$scenario" "$(median slow.runs)" "$(median fast.runs)" \
    "$(median auto.runs)" "$(median timer.runs)" "$verdict"
done

printf '\n%-12s %9s %9s\n' 'loop, in ns' preloaded recorded
for period in $LOOP_PERIODS; do
  rm -f ./*.runs
  for _ in 1 2 3; do
    our_error "loop_${period}ns" $RUN_SECONDS >>auto.runs
    recorded_error "loop_${period}ns" $RUN_SECONDS >>recorded.runs
  done
  verdict=
  if exceeds "$(median auto.runs)" $LOOP_TARGET || exceeds "$(median recorded.runs)" $LOOP_TARGET; then
    verdict=MISSED status=1
  fi
  printf '%-12s %9s %9s  %s\n' "$period" "$(median auto.runs)" "$(median recorded.runs)" "$verdict"
done
exit $status
