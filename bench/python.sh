#!/usr/bin/env bash
# How much a Python program is slowed at 100 Hz, beside py-spy and beside native stacks alone.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly PYTHON=${PYTHON:-/usr/bin/python3} RECORD=("$BUILDDIR/cpuprof" record -F 100 -o out.prof)
readonly METER=$BUILDDIR/bench/.libs/handler_meter.so
command -v py-spy >/dev/null || fail "install py-spy for the peer"

# held COMMAND...: the percentage by which the program is slowed under that command.
held() {
  timeout 600 "$@" "$PYTHON" "$SRCDIR/bench/python.py" "$threads" >output 2>errors || :
  awk '$1 == "held" { print $2; n++ } END { exit n != 1 }' output || fail "$*: $(tail -c 500 errors)"
}

# cost_us 0|1: of one sample, in the handler and the collector, once the first moments are past.
cost_us() {
  rm -f meter
  held env LD_PRELOAD="$LIBRARY $METER" HANDLER_METER="$PWD/meter" CPUPROFILE=out.prof \
    CPUPROFILE_FREQUENCY=100 CPUPROFILE_PYTHON="$1" >/dev/null
  awk '$6 > 0 { print ($7 + $9) / $6 / 1e3; n++ } END { exit n != 1 }' meter
}

for threads in 1 50; do
  echo "Python with $threads threads at 100 Hz"
  for _ in $(rounds); do
    echo "$(held "${RECORD[@]}" --) $(held py-spy record --native -r 100 -o out.svg --) $(held env)" |
      awk '{ print $1 - $3, $2 - $3 }' >>peer
    echo "$(cost_us 1) $(cost_us 0)" | awk '{ print $1 - $2, 10000 }' >>added
  done
  verdict "slowdown, against py-spy --native" peer % x 0.2
  verdict "added by the frames, of a period" added us % 1
done
finish
