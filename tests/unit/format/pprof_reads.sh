#!/bin/bash
# Google's pprof finds every field in our files, and reports the same from a journal.
set -euo pipefail

command -v go >/dev/null || exit 77
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

expect() {
  grep -qE -- "$2" "$1" && return
  echo "no match for '$2' in:" >&2
  cat "$1" >&2
  exit 1
}

"$BUILDDIR/tests/unit/format/write_example" plain journal
for file in plain journal; do
  TZ=UTC go tool pprof -raw "$file" >"$file.raw"
  expect "$file.raw" '^Comment: a comment$'
  expect "$file.raw" '^PeriodType: cpu nanoseconds$'
  expect "$file.raw" '^Period: 10000000$'
  expect "$file.raw" '^Time: 2023-11-14 22:13:20'
  expect "$file.raw" '^Duration: 3s$'
  expect "$file.raw" '^samples/count cpu/nanoseconds\[dflt\]$'
  expect "$file.raw" 'thread:\[worker\]'
  expect "$file.raw" '0x1234 M=1 inner app.c:7(:0)? s=6$'
  expect "$file.raw" '^ +outer app.c:21(:0)? s=20$'
  expect "$file.raw" $'cut\xef\xbf\xbd '
  expect "$file.raw" '^1: 0x1000/0x9000/0x200 /opt/app abcd \[FN\]$'
  go tool pprof -top -unit=ns -nodefraction=0 -edgefraction=0 "$file" >"$file.top"
  expect "$file.top" '^ +3000ns .* inner \(inline\)$'
done
diff plain.top journal.top
