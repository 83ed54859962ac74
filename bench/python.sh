#!/usr/bin/env bash
# How much a Python program is slowed at 100 Hz, beside py-spy and beside native stacks alone.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly PYTHON=${PYTHON:-/usr/bin/python3} RECORD=("$BUILDDIR/cpuprof" record -F 100 -o out.prof)
command -v py-spy >/dev/null || fail "install py-spy for the peer"

# held COMMAND...: the percentage by which the program is slowed under that command.
held() {
  timeout 600 "$@" "$PYTHON" "$SRCDIR/bench/python.py" "$threads" >output 2>errors || :
  awk '$1 == "held" { print $2; n++ } END { exit n != 1 }' output || fail "$*: $(tail -c 500 errors)"
}

for threads in 1 50; do
  echo "Python with $threads threads at 100 Hz"
  for _ in $(rounds); do
    ours=$(held "${RECORD[@]}" --) native=$(held "${RECORD[@]}" --no-python --)
    echo "$ours $(held py-spy record --native -r 100 -o out.svg --)" >>peer
    echo "$ours $native" | awk '{ print 100 + $1, 100 + $2 }' >>added
  done
  verdict "slowdown, against py-spy --native" peer % x 0.2
  verdict "time, against --no-python" added % x 1.01
done
finish
