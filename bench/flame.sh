#!/usr/bin/env bash
# How the flame graph's page scales from 10,000 distinct stacks to 100,000, and how fast it is
# with a million timed samples.
# shellcheck source=tests/flame/common.sh
source "$SRCDIR/tests/flame/common.sh"

for stacks in 10000 100000; do
  "$BUILDDIR/tests/flame/pages" $stacks
  mv large.html $stacks.html
done
"$BUILDDIR/bench/timed_file" 1000000 100000 timed timed.html
timeout 240 node "$SRCDIR/bench/flame.js" 10000.html 100000.html timed.html 2>errors ||
  fail "$(tail -n 20 errors)"
