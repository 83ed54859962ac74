#!/usr/bin/env bash
# The wall time from the end of a compilation to a table of named functions. The end is when the
# object file was last written, so what a profiler does at exit counts too.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly FREQ=250 # the most that gperftools reaches on common kernels

since_end_ms() {
  local now=$EPOCHREALTIME
  # go tool pprof names only the library where it is stripped.
  expect_match 'llvm::|clang::|\[libLLVM' output
  awk -v now="$now" -v end="$(date -r inputs/clangxx.o +%s.%N)" 'BEGIN { print (now - end) * 1000 }'
}

# preloaded PROFILER READER...
preloaded() {
  rm -f out.prof
  quietly LD_PRELOAD="$1" CPUPROFILE=out.prof CPUPROFILE_FREQUENCY=$FREQ "${command[@]}"
  quietly "${@:2}" out.prof
  since_end_ms
}

# Without stacks or the cache of binaries, which is perf at its fastest.
recorded_by_perf() {
  quietly perf record -N -e cpu-clock:u -F $FREQ -o perf.data -- "${command[@]}"
  quietly perf report --stdio -i perf.data
  since_end_ms
}

workload clangxx
echo "From the end of clang++ to a named table"
has_perf=false
if perf record -N -e cpu-clock:u -o perf.data true >/dev/null 2>&1; then has_perf=true; fi
for _ in $(rounds); do
  ours=$(preloaded "$LIBRARY" "$BUILDDIR/cpuprof" top)
  expect_match 'llvm::|clang::' output
  bare=$(CPUPROFILE_DWARF=0 preloaded "$LIBRARY" "$BUILDDIR/cpuprof" top)
  perl=$(preloaded "$GPERFTOOLS" google-pprof --text "${command[0]}")
  go=$(preloaded "$GPERFTOOLS" go tool pprof -top "${command[0]}")
  echo "$ours $perl" >>perl
  echo "$ours $go" >>go
  echo "$bare $go" >>bare
  $has_perf || continue
  perf=$(recorded_by_perf)
  echo "$ours $perf" >>perf
done
verdict "against google-pprof" perl ms x 1
verdict "against go tool pprof" go ms x 1
verdict "the same, with CPUPROFILE_DWARF=0" bare ms x
if $has_perf; then
  verdict "against perf report" perf ms x 1
else
  echo "  perf cannot record here, so that target was not checked"
fi
finish
