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
a_short_run_leaves_libcs_lines_to_the_command() {
  build gcc
  profile ./nest
  expect_match '^main [^ ]*nest_main\.c:[1-9]' frames
  expect_match '^__libc_start_main[^ ]* :0' frames
  expect_match 'some libraries have no lines' raw
  "$BUILDDIR/cpuprof" convert out.prof -o whole.prof
  read_frames whole.prof
  expect_match '^__libc_start_main[^ ]* [^ ]*libc-start\.c:[1-9]' frames
  if grep -q 'have no lines' raw; then fail "the profile still says that lines are missing"; fi
}

run_all libc_agrees cxx_agrees rust_agrees a_short_run_leaves_libcs_lines_to_the_command
