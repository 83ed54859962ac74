# shellcheck shell=bash
# What the tests of names share: each way of profiling a host, as root or not.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
# shellcheck source=tests/truth/measure.sh
source "$SRCDIR/tests/truth/measure.sh"

CPUPROF=$BUILDDIR/cpuprof
AS=()
chmod 755 "$SCRATCH"

# build OUTPUT SOURCE FLAG...
build() { $CC -O2 -D_GNU_SOURCE -I"$SRCDIR/tests" -o "$1" "$SRCDIR/tests/names/$2" "${@:3}"; }

# Root can open any mapped file, which would hide the other ways to a name.
be_ordinary_user() {
  ((EUID == 0)) || return 0
  AS=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  chmod 777 .
  "${AS[@]}" "$CPUPROF" --version >/dev/null || skip "the build is closed to other users"
}

# These three leave the profile of a command in out.folded and its output in stdout.
by_variable() { timeout 120 "${AS[@]}" env LD_PRELOAD="$LIBRARY" CPUPROFILE=out.folded "$@" >stdout 2>stderr; }
by_record() { timeout 120 "${AS[@]}" "$CPUPROF" record -o out.folded -o out.prof "$@" >stdout 2>stderr; }

# The command prints its pid, and then reads its input to the end before it does its work.
by_attaching() {
  "${AS[@]}" "$CPUPROF" doctor | grep -q '^attaching .*with' || skip "attaching is not allowed here"
  local job recorder gate
  rm -f stdout gate
  mkfifo gate
  timeout 120 "${AS[@]}" "$@" <gate >stdout &
  job=$!
  exec {gate}>gate
  await grep -qs pid stdout
  "${AS[@]}" "$CPUPROF" record -p "$(printed pid)" --duration 100 -o out.folded -o out.prof \
    2>stderr {gate}>&- &
  recorder=$!
  await_attachment $recorder
  exec {gate}>&-
  wait $job
  wait $recorder || if grep -q ptrace_scope stderr; then skip "$(<stderr)"; else fail "$(<stderr)"; fi
}

# expect_share PATTERN PERCENT: the stacks that match have at least that much of those under main.
expect_share() {
  awk -v pattern="$1" -v least="$2" '/main/ { all += $NF } $0 ~ pattern { ns += $NF }
    END { exit all == 0 || ns < all * least / 100 }' out.folded ||
    fail "'$1' has under $2%: $(cat out.folded stderr)"
}

exec </dev/null
