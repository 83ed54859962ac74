#!/usr/bin/env bash
# Each feature of the flame graphs works in a real browser.
# shellcheck source=tests/flame/common.sh
source "$SRCDIR/tests/flame/common.sh"

"$BUILDDIR/tests/flame/pages"
"$BUILDDIR/tests/flame/pages" 1000
timeout 240 node "$SRCDIR/tests/flame/run.js"
