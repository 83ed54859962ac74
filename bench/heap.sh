#!/usr/bin/env bash
# A malloc and free pair at the default rate, against a wrapper that only passes calls on and against
# heaptrack, whose second process is not even counted. Each ratio is the median of its rounds.
# shellcheck disable=SC2317 # peers are called by name
set -euo pipefail
export LC_ALL=C
unset "${!CPUPROFILE@}"

readonly ROUNDS=7 PAIRS=8000000 PROGRAM=$BUILDDIR/bench/heap_pairs
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
status=0

cost() { timeout 120 "$@" 2>errors | awk '$1 == "pair_ns" { print $2 }' | grep .; }
ours() { cost env LD_PRELOAD="$BUILDDIR/.libs/libcpuprof-heap.so" "$PROGRAM" "$@"; }
pass_through() { cost env LD_PRELOAD="$BUILDDIR/bench/.libs/heap_pass.so" "$PROGRAM" "$@"; }
heaptrack() { cost heaptrack -o trace "$PROGRAM" "$1" $(($2 / 50)) "$3"; }

# compare PEER MOST THREADS LIVE
compare() {
  local round own other
  for ((round = 0; round < ROUNDS; round++)); do
    own=$(ours "$3" $((PAIRS / $3)) "$4")
    other=$("$1" "$3" $((PAIRS / $3)) "$4")
    awk -v own="$own" -v other="$other" 'BEGIN { print own / other, own, other }'
  done >rounds
  sort -g rounds | awk -v middle=$(((ROUNDS + 1) / 2)) -v peer="$1" -v most="$2" \
    -v scene="threads $3, live blocks $4" 'NR == middle {
      printf "  %-31s %5.1f ns, %-12s %6.1f ns: %.3f times, at most %s: %s\n", scene, $2, peer, $3,
        $1, most, $1 <= most ? "met" : "MISSED"
      exit $1 > most }' || status=1
}

echo "A malloc and free pair"
compare pass_through 1.5 1 0
compare pass_through 1.5 4 0
compare pass_through 1.5 1 3000000
if type -P heaptrack >/dev/null; then
  compare heaptrack 0.1 1 0
  compare heaptrack 0.1 4 0
else
  echo "  heaptrack is not installed, so that target was not checked"
fi
exit "$status"
