# shellcheck shell=bash
# What every shell test starts with: strict mode, and an empty working folder that goes at exit.
set -euo pipefail
export LC_ALL=C
unset "${!CPUPROFILE@}"

: "${SRCDIR:?run this through make check}" "${BUILDDIR:?run this through make check}"
export CC=${CC:-cc} LIBRARY=$BUILDDIR/.libs/libcpuprof.so

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# require PROGRAM...: skips the test unless all are installed.
require() {
  local program
  for program; do
    command -v "$program" >/dev/null && continue
    echo "skipped: $program is not installed"
    exit 77
  done
}

# expect_match PATTERN FILE
expect_match() { grep -qE -- "$1" "$2" || fail "no '$1' in $2: $(head -n 40 "$2")"; }

# expect_failure PATTERN COMMAND...: the command fails, and for the reason given.
expect_failure() {
  if ("${@:2}") >"$SCRATCH/failure.out" 2>&1; then fail "'${*:2}' should have failed"; fi
  expect_match "$1" "$SCRATCH/failure.out"
}

# Google's pprof, with nothing to go on but the file.
pprof() { go tool pprof -symbolize=none "$@"; }

# run_tests FUNCTION...: runs each in a folder of its own, and stops at the first that fails.
run_tests() {
  local name
  for name; do
    echo "-- $name"
    mkdir "$SCRATCH/$name"
    cd "$SCRATCH/$name"
    "$name"
  done
}
