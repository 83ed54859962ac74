# shellcheck shell=bash
# What the tests of names and lines share.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require go gcc objcopy readelf

HERE=$(cd "$SRCDIR/tests/symbols" && pwd -P)
readonly HERE

# build COMPILER [FLAG...]: makes ./nest.
build() { "$1" -O2 -g -Wl,--build-id "${@:2}" "$HERE/nest_main.c" "$HERE/nest_work.c" -o nest; }

# build_impostor: makes ./impostor, which has the addresses of a plain gcc build under other names.
build_impostor() {
  gcc -O2 -g -Wl,--build-id -Dnest_{work=fake_work,spin=fake_spin,inner=fake_inner} "$@" \
    "$HERE/nest_main.c" "$HERE/nest_work.c" -o impostor
}

# build_with_api PROGRAM SOURCE...
build_with_api() {
  gcc -O2 -g -pthread -I"$SRCDIR/include" "${@:2}" "$LIBRARY" -Wl,-rpath,"${LIBRARY%/*}" -o "$1"
}

# separate DEBUG-FILE: moves the symbols and debug information of ./nest there.
separate() {
  mkdir -p "$(dirname "$1")"
  objcopy --only-keep-debug nest "$1"
  objcopy --strip-all nest
}

# build_id_path FILE: where its debug file belongs, within a debug folder.
build_id_path() {
  readelf -n "$1" 2>/dev/null |
    awk '/Build ID/ { print ".build-id/" substr($3, 1, 2) "/" substr($3, 3) ".debug" }'
}

# read_frames PROFILE: writes the files raw and frames.
read_frames() {
  pprof -raw "$1" >raw 2>pprof.err || fail "pprof cannot read $1: $(cat pprof.err)"
  awk -f "$HERE/frames.awk" raw >frames
}

# run_unharmed PROFILE [VARIABLE=VALUE...] PROGRAM [ARGUMENT...]
run_unharmed() {
  rm -f "$1"
  expect_status 0 preloaded CPUPROFILE="$1" CPUPROFILE_FREQUENCY=1000 "${@:2}"
  [[ $(<stdout) == 'done' ]] || fail "stdout has: $(<stdout)"
  expect_silence
}

# profile [VARIABLE=VALUE...] PROGRAM [ARGUMENT...]: writes out.prof, raw and frames.
profile() {
  run_unharmed out.prof "$@"
  read_frames out.prof
}

# marked FUNCTION called|inlined: the frame, according to the mark in the source.
marked() {
  echo "$1 $(grep -nE "[*/] at $1( |\$)" "$HERE"/nest* | cut -d: -f1,2) $2"
}

LINES_OF_NEST=$(
  marked nest_churn inlined
  marked nest_spin called
  marked nest_inner inlined
  marked nest_middle inlined
  marked nest_work called
  marked nest_outer inlined
  marked main called
)
readonly LINES_OF_NEST

# expect_frames TEXT: the heaviest stack begins with those frames.
expect_frames() {
  diff <(echo "$1") <(head -n "$(wc -l <<<"$1")" frames) || fail "other frames than expected"
}

expect_lines() { expect_frames "$LINES_OF_NEST"; }

expect_names_alone() { expect_frames "$(printf '%s :0 called\n' nest_spin nest_work main)"; }

# Each of the three real functions has a row of its own, which claims no name.
expect_placeholders() {
  [[ $(head -n 3 frames | grep -E '^nest\+0x[0-9a-f]+ :0 called$' | sort -u | wc -l) == 3 ]] ||
    fail "not three placeholders: $(cat frames)"
}

expect_no_impostor() { if grep fake_ raw; then fail "names from another build"; fi; }

# run_all FUNCTION...: as run_tests, but it goes on after a failure, since forms fail one by one.
run_all() {
  local name status failed=() passed=0
  for name in ${ONLY:-$@}; do
    run_tests "$name" &
    status=0
    wait $! || status=$?
    case $status in
    0) passed=$((passed + 1)) ;;
    77) ;;
    *) failed+=("$name") ;;
    esac
  done
  ((${#failed[@]} == 0)) || fail "${failed[*]}"
  ((passed)) || exit 77
}
