#!/usr/bin/env bash
# What times add to a file, and `cpuprof top` on a range of a million samples.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly SAMPLES=1000000

elapsed_s() {
  local TIMEFORMAT=%3R
  { time quietly "$@"; } 2>&1
}

for stacks in 5000 100000; do
  echo "A million samples of $stacks stacks"
  for kind in timed plain; do "$BUILDDIR/bench/timed_file" $SAMPLES $stacks $kind $kind.prof; done
  echo "$(($(stat -c %s timed.prof) - $(stat -c %s plain.prof))) $SAMPLES" >size
  verdict "bytes added, to samples" size '' x 12
  for _ in $(rounds); do
    echo "$(elapsed_s "$BUILDDIR/cpuprof" top --since +1s --until +124s timed.prof) 1" >>range
  done
  verdict "top on a range, against a second" range s x 1
done
finish
