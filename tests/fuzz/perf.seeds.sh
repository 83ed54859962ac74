#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

printf 'a 1/2 [0] 1.5: 9 cycles:\n\t1f f+0x1 (/x)\n  f.c:3\n\n b 1 1.6: cpu-clock: 2f g (/x)\n' >timed
printf 'a 1 [0] 9 cycles:\n\t1f f (/x)\n\n\t2f g (/x)\n' >untimed
for file in "$SRCDIR"/tests/cli/perf_inputs/*.txt; do head -n 8 "$file" >"${file##*/}"; done
