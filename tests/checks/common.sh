# shellcheck shell=bash
# What every shell test starts with: strict mode, and an empty working folder that goes at exit.
set -euo pipefail
export LC_ALL=C
unset "${!CPUPROFILE@}" "${!DEBUGINFOD_@}"

: "${SRCDIR:?run this through make check}" "${BUILDDIR:?run this through make check}"
export CC=${CC:-cc} LIBRARY=$BUILDDIR/.libs/libcpuprof.so

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# skip REASON: ends the running case as skipped or, outside a case, the whole test.
skip() {
  if [[ -v CASE ]]; then echo "$*" >"$SCRATCH/$CASE.skipped"; else echo "skipped: $*" >&2; fi
  exit 77
}

# require PROGRAM...: skips unless all are installed.
require() {
  local program
  for program; do
    command -v "$program" >/dev/null || skip "$program is not installed"
  done
}

require_root() { ((EUID == 0)) || skip "it needs root"; }

# expect_match PATTERN FILE
expect_match() { grep -qE -- "$1" "$2" || fail "no '$1' in $2: $(head -n 40 "$2")"; }

# expect_failure PATTERN COMMAND...: the command fails, and for the reason given.
expect_failure() {
  if ("${@:2}") >"$SCRATCH/failure.out" 2>&1; then fail "'${*:2}' should have failed"; fi
  expect_match "$1" "$SCRATCH/failure.out"
}

# Google's pprof, with nothing to go on but the file.
pprof() { go tool pprof -symbolize=none "$@"; }

# A test may define this again, to stop what a case has started. It runs however the case ends.
end_case() { :; }

# run_tests FUNCTION...: runs each case in a subshell and a folder of its own, and stops at the first
# that fails. If every case is skipped, so is the test.
run_tests() {
  local CASE case_status passed_cases=0
  for CASE; do
    echo "-- $CASE"
    mkdir "$SCRATCH/$CASE"
    # On the left of ||, the subshell would ignore set -e and run on after a failed command.
    set +e
    (
      set -e
      trap end_case EXIT
      cd "$SCRATCH/$CASE"
      "$CASE"
    )
    case_status=$?
    set -e
    if [[ -e $SCRATCH/$CASE.skipped ]] && ((case_status == 0 || case_status == 77)); then
      echo "skipped: $CASE: $(<"$SCRATCH/$CASE.skipped")"
    elif ((case_status == 0)); then
      passed_cases=$((passed_cases + 1))
    else
      fail "$CASE ended with status $case_status"
    fi
  done
  ((passed_cases)) || exit 77
}
