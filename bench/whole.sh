#!/usr/bin/env bash
# All that a user pays on one long process: its CPU time with the profiler's, from start to exit and
# with the delivery of signals, against the plain run. perf and gperftools are the peers.
# A shared machine changes speed by more than a profiler costs. So the runs of a round take turns on
# one CPU, a few milliseconds at a time, and each meets the same changes.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

taskset -pc "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" $$ >/dev/null
readonly TOOLS=(again preload gperftools record perf)
runs=()

# begin NAME [VARIABLE=VALUE]... [COMMAND...]: runs the workload, and leaves its time in NAME.run/ms.
begin() {
  mkdir -p "$1.run"
  ln -sfn ../inputs "$1.run/inputs"
  (cd "$1.run" && cpu_ms "${@:2}" "${command[@]}" >ms) &
  runs+=($!)
}

for name in ${PROGRAMS:-sqlite python clangxx}; do
  echo "$name, as CPU time against the plain run"
  workload "$name"
  for _ in $(rounds); do
    runs=()
    begin plain
    begin again
    begin preload LD_PRELOAD="$LIBRARY" CPUPROFILE=out.prof
    begin gperftools LD_PRELOAD="$GPERFTOOLS" CPUPROFILE=out.prof
    begin record "$BUILDDIR/cpuprof" record -o out.prof --
    begin perf perf record -q -g -F 1000 -o perf.data --
    for run in "${runs[@]}"; do wait "$run"; done
    for tool in "${TOOLS[@]}"; do echo "$(<"$tool.run/ms") $(<plain.run/ms)" >>"$tool"; done
  done
  verdict "a second plain run, for the noise" again ms x
  verdict "a preload, at 100 Hz" preload ms x
  verdict "gperftools, at 100 Hz" gperftools ms x
  verdict "cpuprof record, at 1,000 Hz" record ms x
  verdict "perf record -g, at 1,000 Hz" perf ms x
done
finish
