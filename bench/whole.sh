#!/usr/bin/env bash
# All that a user pays on one long process: its CPU time with the profiler's, from start to exit and
# with the delivery of signals, against the plain run. perf and gperftools are the peers.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

for name in ${PROGRAMS:-sqlite python clangxx}; do
  echo "$name, as CPU time against the plain run"
  workload "$name"
  for _ in $(rounds); do
    plain=$(cpu_ms "${command[@]}")
    echo "$(cpu_ms LD_PRELOAD="$LIBRARY" CPUPROFILE=out.prof "${command[@]}") $plain" >>preload
    echo "$(cpu_ms LD_PRELOAD="$GPERFTOOLS" CPUPROFILE=out.prof "${command[@]}") $plain" >>gperftools
    echo "$(cpu_ms "$BUILDDIR/cpuprof" record -o out.prof -- "${command[@]}") $plain" >>record
    echo "$(cpu_ms perf record -q -g -F 1000 -o perf.data -- "${command[@]}") $plain" >>perf
  done
  verdict "a preload, at 100 Hz" preload ms x
  verdict "gperftools, at 100 Hz" gperftools ms x
  verdict "cpuprof record, at 1,000 Hz" record ms x
  verdict "perf record -g, at 1,000 Hz" perf ms x
done
finish
