#!/usr/bin/env bash
# The share of samples that need a copy of the stack, after the first 5 s of a long compilation.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

workload clangxx
sed -i 's/make_integer_sequence<int, [0-9]*>/make_integer_sequence<int, 60>/' inputs/templates.cpp
echo "Copies among the samples of clang++, after 5 s"
for freq in 100 1000; do
  for _ in $(rounds); do
    quietly LD_PRELOAD="$BUILDDIR/bench/.libs/copy_meter.so" COPY_METER="$PWD/counts" \
      CPUPROFILE=out.prof CPUPROFILE_FREQUENCY=$freq "${command[@]}"
  done
  verdict "at $freq Hz" counts samples % 10
done
finish
