# shellcheck shell=bash
# What the live shell tests share.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

export PLAIN_HOST=$BUILDDIR/tests/live/plain_host

# preloaded [VARIABLE=VALUE...] PROGRAM [ARGUMENT...]: its output goes to the files stdout, stderr.
preloaded() { timeout 120 env LD_PRELOAD="$LIBRARY" "$@" >stdout 2>stderr; }

expect_silence() { [[ ! -s stderr ]] || fail "stderr has: $(cat stderr)"; }

# expect_files NAME...: the working folder holds these, stdout and stderr, and nothing else.
expect_files() {
  diff <(printf '%s\n' "$@" stdout stderr | sort) <(ls -A) || fail "other files than expected"
}

# expect_ms PATTERN FOLDED-FILE LEAST MOST: the stacks that match weigh that many milliseconds.
expect_ms() {
  local ms
  ms=$(awk -v pattern="$1" '$0 ~ pattern { ns += $NF } END { printf "%d", ns / 1e6 }' "$2")
  ((ms >= $3 && ms <= $4)) || fail "'$1' has $ms ms, not $3 to $4: $(cat "$2")"
}
