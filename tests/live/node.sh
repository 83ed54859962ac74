#!/usr/bin/env bash
# JavaScript functions are named from node's perf map.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

require node

stacks_through_jit_code_are_named_and_whole() {
  cat >spin.js <<'END'
function inner(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) | 0; return x; }
function outer() { let x = 0; while (process.cpuUsage().user < 6e5) x ^= inner(2e6); return x; }
console.log('pid', process.pid, outer());
END
  preloaded CPUPROFILE=out.folded node --perf-basic-prof --no-turbo-inlining \
    --interpreted-frames-native-stack spin.js
  rm "/tmp/perf-$(printed pid).map"
  awk '/inner [^;]*spin.js/ { all += $NF; if (/node::Start.*outer [^;]*spin.js/) whole += $NF }
    END { exit !(all > 2e8 && whole > 0.9 * all) }' out.folded || fail "$(cat out.folded)"
}

run_tests stacks_through_jit_code_are_named_and_whole
