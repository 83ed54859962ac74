#!/usr/bin/env bash
# The time and memory that lines for 2,000 addresses cost, against llvm-symbolizer. Ours is the
# whole job: loading a profile, naming it with the private reader of DWARF, and saving it.
# shellcheck source=tests/symbols/subjects.sh
source "$SRCDIR/tests/symbols/subjects.sh"
require /usr/bin/time

readonly ROUNDS=9

# seconds COMMAND...: prints its CPU time with its children's. Its peak memory goes to ./peak.
seconds() {
  local TIMEFORMAT='%3U %3S'
  { time /usr/bin/time -f %M -o peak "$@" <addresses >answers 2>errors; } 2>spent ||
    fail "$1: $(cat errors)"
  awk '{ print $1 + $2 }' spent
}

# verdict WHAT COLUMN SCALE UNIT TARGET: judges the median of the rounds' ratios.
verdict() {
  awk -v column="$2" '{ print $column / $(column + 2), $column, $(column + 2) }' rounds | sort -g |
    awk -v what="$1" -v scale="$3" -v unit="$4" -v target="$5" '
      { ratio[NR] = $1; ours[NR] = $2 * scale; theirs[NR] = $3 * scale }
      END {
        median = (NR + 1) / 2
        missed = ratio[median] > target
        printf "  %-12s %4.0f against %4.0f %-3s  %.2fx (%.2f to %.2f), target %.1fx: %s\n", what,
          ours[median], theirs[median], unit, ratio[median], ratio[1], ratio[NR], target,
          missed ? "MISSED" : "met"
        exit missed
      }'
}

echo "Lines for 2,000 addresses, against llvm-symbolizer"
status=0
for subject in libc cxx rust; do
  mkdir "$SCRATCH/$subject"
  cd "$SCRATCH/$subject"
  prepare $subject
  for ((round = 0; round < ROUNDS; round++)); do
    ours="$(seconds "$SYMBOLIZE" bare.prof named.prof) $(<answers)"
    theirs="$(seconds llvm-symbolizer --obj=debug) $(<peak)"
    echo "$ours $theirs"
  done >rounds
  /usr/bin/python3 -B "$HERE/addresses.py" compare debug named.prof >agreement ||
    fail "the answers are wrong: $(cat agreement)"
  verdict "$subject CPU" 1 1000 ms 1 || status=1
  verdict "$subject memory" 2 0.0009766 MiB 0.5 || status=1
done
exit $status
