#!/usr/bin/env bash
# How fast heap text is read from a file, by CPU time. For the whole job of printing a table, it also
# sets the command beside `go tool pprof`.
set -euo pipefail
export LC_ALL=C

readonly ROUNDS=5 TARGET_MB_PER_S=200
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

# Distinct stacks of 10 to 40 frames, drawn from 20,000 addresses.
awk 'BEGIN {
  srand(1)
  print "heap profile: 1: 1 [2: 2] @ heap_v2/524288"
  for (record = 0; record < 100000; record++) {
    count = 1 + int(rand() * 9)
    size = 16 + int(rand() * 100000)
    printf "%6d: %8d [%6d: %8d] @", count, count * size, 2 * count, 2 * count * size
    for (depth = 10 + int(rand() * 31); depth > 0; depth--)
      printf " 0x7f00%08x", 4096 + 13 * int(rand() * 20000)
    print ""
  }
  print "\nMAPPED_LIBRARIES:\n7f0000000000-7f0000100000 r-xp 00000000 00:00 0 /nowhere/server"
}' >heap

# speed COMMAND...: in MB/s
speed() {
  local TIMEFORMAT='%3U %3S'
  { time "$@" >table 2>errors; } 2>spent || {
    cat errors >&2
    return 1
  }
  awk -v bytes="$(wc -c <heap)" '{ printf "%.0f\n", bytes / 1e6 / ($1 + $2) }' spent
}

median_speed() {
  for ((round = 0; round < ROUNDS; round++)); do speed "$@" || return; done >rounds
  sort -n rounds | sed -n "$(((ROUNDS + 1) / 2))p"
}

reader=$(median_speed "$BUILDDIR/bench/load" heap)
ours=$(median_speed "$BUILDDIR/cpuprof" top heap)
theirs=$(speed go tool pprof -symbolize=none -top heap)
verdict=met
((reader >= TARGET_MB_PER_S)) || verdict=MISSED
echo "Heap text, against go tool pprof"
echo "  reading  $reader MB/s, target $TARGET_MB_PER_S MB/s: $verdict"
echo "  top      $ours against $theirs MB/s"
[[ $verdict == met ]]
