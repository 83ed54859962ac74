#!/usr/bin/env bash
# What a sample costs, against gperftools, and what all samples add to a program's CPU time. The
# programs have one thread, so every other thread is the profiler's. The handler is timed from
# within, which leaves out just what an empty handler would cost.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly METER=$BUILDDIR/bench/.libs/handler_meter.so

# metered PROFILER HZ COMMAND...: prints the line of handler_meter.c, with times in microseconds.
metered() {
  rm -f meter out*.prof
  quietly LD_PRELOAD="$1 $METER" HANDLER_METER="$PWD/meter" CPUPROFILE=out.prof \
    CPUPROFILE_FREQUENCY="$2" "${@:3}"
  awk '$1 > 0 { print $1, $2 / 1e3, $3 / 1e3, $4 / 1e3, $5 / 1e3, $6, $7 / 1e3, $8 / 1e3, $9 / 1e3; n++ }
    END { exit n != 1 }' meter || fail "$1 did not sample one process of ${*:3}"
}

# round HZ COMMAND...
round() {
  metered "$LIBRARY" "$@" >ours
  metered "$GPERFTOOLS" "$@" >theirs
  paste ours theirs | awk '{
    print $2 / $1, $11 / $10 >>"handler"
    print ($2 + $4) / $1, $11 / $10 >>"whole"
    print ($2 + $4) / 1e3, ($3 - $2) / 1e3 >>"added"
    print $5 / 1e3, ($3 - $2) / 1e3 >>"lines"
    if ($6 > 0)
      print ($7 + $9) / 1e3, ($8 - $7) / 1e3 >>"settled"
  }'
}

echo "One sample of 64 frames, warm, against gperftools"
for _ in $(rounds); do round 1000 HANDLER_METER_SKIP=200 "$HOST" deep; done
verdict handler handler us x 0.02
rm -f whole added lines settled

for name in ${ONLY:-sqlite python clangxx}; do
  workload "$name"
  rates=(100:0.3 1000:0.7)
  [[ $name != clangxx ]] || rates=(100:0.8 1000:2.5)
  for rate in "${rates[@]}"; do
    echo "$name at ${rate%:*} Hz"
    for _ in $(rounds); do round "${rate%:*}" "${command[@]}"; done
    verdict "handler, against gperftools" handler us x
    cp whole goal
    verdict "with the collector" whole us x 1
    verdict "the same, against the goal" goal us x 0.333
    verdict "added to the program" added ms % "${rate#*:}"
    [[ ! -e settled ]] || verdict "the same, from 2 s to the end" settled ms %
    verdict "the reader of DWARF, at exit" lines ms %
  done
done
finish
