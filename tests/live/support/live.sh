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

export SCRIPTED_HOST=$BUILDDIR/tests/live/scripted_host

# scripted PATH STEP...: profiles scripted_host into PATH.
scripted() { preloaded CPUPROFILE="$1" CPUPROFILE_FREQUENCY=1000 "$SCRIPTED_HOST" "${@:2}"; }

# printed NAME: the number that the program printed after that name.
printed() { awk -v name="$1" '$1 == name { print $2 }' stdout; }

# expect_status STATUS COMMAND...
expect_status() {
  local status=0
  "${@:2}" || status=$?
  ((status == $1)) || fail "status $status, not $1, from ${*:2}: $(cat stderr)"
}

# await COMMAND...: repeats the command until it succeeds, for up to a minute.
await() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*"
    sleep 0.02
  done
}

# expect_only FOLDED-FILE FUNCTION MS: of scripted_host's burners, it has that one alone.
expect_only() {
  expect_ms "burn_$2" "$1" $(($3 * 95 / 100 - 20)) $(($3 * 105 / 100 + 20))
  if grep burn_ "$1" | grep -v "burn_$2"; then fail "$1 has samples of another process"; fi
}
