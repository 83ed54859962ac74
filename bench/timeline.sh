#!/usr/bin/env bash
# What keeping time adds to the cost of a sample: the handler's, and the collector's with its
# checkpoints.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly METER=$BUILDDIR/bench/.libs/handler_meter.so

# cost_us 0|1 COMMAND...: of one sample, in the handler and in all.
cost_us() {
  rm -f meter out*.prof
  quietly LD_PRELOAD="$LIBRARY $METER" HANDLER_METER="$PWD/meter" CPUPROFILE=out.prof \
    CPUPROFILE_FREQUENCY=1000 CPUPROFILE_TIMELINE="$1" "${@:2}"
  awk '$1 > 0 { print $2 / $1 / 1e3, ($2 + $4) / $1 / 1e3; n++ } END { exit n != 1 }' meter ||
    fail "one process of ${*:2} was not sampled"
}

for name in ${ONLY:-sqlite python clangxx}; do
  workload "$name"
  echo "A sample of $name at 1,000 Hz, with its time against without"
  for _ in $(rounds); do
    echo "$(cost_us 1 "${command[@]}") $(cost_us 0 "${command[@]}")" |
      awk '{ print $1, $3 >>"handler"; print $2, $4 >>"whole" }'
  done
  verdict "the handler" handler us x
  verdict "with the collector" whole us x 1.1
done
finish
