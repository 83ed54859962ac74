#!/usr/bin/env bash
# The options that lead to a page: record --open, flame --source, and diff -o.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
readonly CPUPROF=$BUILDDIR/cpuprof

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

mkdir built
cat >built/spin.c <<'END'
#include <time.h>
int main(void) {
  for (volatile long sum = 0; clock() < CLOCKS_PER_SEC / 10;) /* the hot line */
    for (int i = 0; i < 100000; i++)
      sum += i;
}




/* far from every sample */
END
$CC -g -o spin built/spin.c
cat >browser <<'END'
#!/bin/sh
grep -q '</html>' "$1" && echo "$1" >>opened
END
chmod +x browser

# await_opened PAGE: the browser was given this whole page, and no other.
await_opened() {
  timeout 60 sh -c 'until test -s opened; do sleep 0.05; done' || fail "no browser for $1"
  [[ $(<opened) == "$(pwd -P)/$1" ]] || fail "the browser got $(<opened), not $1"
  rm opened
}

BROWSER=./browser timeout 60 "$CPUPROF" record --open -- ./spin
await_opened cpu.html
BROWSER=./browser timeout 60 "$CPUPROF" record --open -o 'a b.html' -- true
await_opened 'a b.html'
BROWSER=false timeout 60 "$CPUPROF" record --open -o run.prof -- true 2>errors
[[ -s run.prof && -s run.html ]] || fail "a browser that fails cost the files"
grep -q 'false could not open run.html' errors || fail "no word of the browser that failed"

"$CPUPROF" flame cpu.prof -o plain.html
! grep -q 'the hot line' plain.html cpu.html || fail "source lines that nobody asked for"
mv built moved
"$CPUPROF" flame --source cpu.prof -o lost.html 2>errors
grep -q 'see --source-dir' errors || fail "no word of the missing source"
"$CPUPROF" flame --source --source-dir moved cpu.prof -o source.html
grep -q 'the hot line' source.html || fail "no source lines"
! grep -q 'far from every sample' source.html || fail "the whole file is in the page"
! "$CPUPROF" flame --source cpu.prof -o source.svg || fail "a picture cannot hold source lines"

"$CPUPROF" diff run.prof cpu.prof -o diff.html
grep -q '"name":"cpu.prof".*"name":"run.prof"' diff.html || fail "the difference lacks its files"
