#!/usr/bin/env bash
# Function, file, line and inline chain agree with llvm-symbolizer.
# shellcheck source=tests/symbols/subjects.sh
source "$SRCDIR/tests/symbols/subjects.sh"

agrees() {
  prepare "$1"
  timeout 120 "$SYMBOLIZE" bare.prof named.prof >/dev/null
  /usr/bin/python3 -B "$HERE/addresses.py" compare debug named.prof || fail "too few agree"
}

libc_agrees() { agrees libc; }
cxx_agrees() { agrees cxx; }
rust_agrees() { agrees rust; }

# It is found by its build id in the system's folder.
libc_has_lines_in_a_profile() {
  build gcc
  profile ./nest
  expect_match '^__libc_start_main[^ ]* [^ ]*libc-start\.c:[1-9]' frames
}

run_all libc_agrees cxx_agrees rust_agrees libc_has_lines_in_a_profile
