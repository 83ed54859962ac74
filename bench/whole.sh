#!/usr/bin/env bash
# All that a user pays on one long process: its CPU time with the profiler's, from start to exit and
# with the delivery of signals, against the plain run. perf and gperftools are the peers.
# A shared machine changes speed by more than a profiler costs. So the two runs take turns on one
# CPU, a few milliseconds at a time, and both meet the same changes.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

taskset -pc "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" $$ >/dev/null
mkdir plain

# against_plain WHAT [VARIABLE=VALUE]... [COMMAND...]
against_plain() {
  local ms
  for _ in $(rounds); do
    (cd plain && cpu_ms "${command[@]}" >ms) &
    ms=$(cpu_ms "${@:2}" "${command[@]}")
    wait $!
    echo "$ms $(<plain/ms)" >>pairs
  done
  verdict "$1" pairs ms x
}

for name in ${ONLY:-sqlite python clangxx}; do
  echo "$name, as CPU time against the plain run"
  workload "$name"
  against_plain "no profiler, for the noise"
  against_plain "a preload, at 100 Hz" LD_PRELOAD="$LIBRARY" CPUPROFILE=out.prof
  against_plain "gperftools, at 100 Hz" LD_PRELOAD="$GPERFTOOLS" CPUPROFILE=out.prof
  against_plain "cpuprof record, at 1,000 Hz" "$BUILDDIR/cpuprof" record -o out.prof --
  against_plain "perf record -g, at 1,000 Hz" perf record -q -g -F 1000 -o perf.data --
done
finish
