#!/usr/bin/env bash
# Each example builds without a warning and finds its own work. A missing compiler skips its example.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

examples=$SRCDIR/examples
flags=(-Wall -Wextra -pedantic -Werror -I"$SRCDIR/include" -L"$BUILDDIR/.libs" -lcpuprof)
run() { LD_LIBRARY_PATH=$BUILDDIR/.libs timeout 120 "$@"; }
# rustup leaves a rustc on the PATH even where it has no compiler to run.
require_working() { "$@" --version >/dev/null 2>&1 || skip "$1 is not installed"; }

# expect_spans NAME COMMAND...
expect_spans() {
  CPUPROFILE_TIMELINE=1 run "${@:2}" timed.prof
  "$BUILDDIR/cpuprof" spans timed.prof >spans.txt
  expect_match "\b$1\b" spans.txt
}

c_names_its_hot_function() {
  $CC -std=c11 -o example "$examples/profile.c" "${flags[@]}"
  run ./example top.txt
  expect_match '\bspin\b' top.txt
  expect_failure missing/top.txt run ./example missing/top.txt
}

cxx_gives_each_phase_its_time() {
  local compiler
  read -ra compiler <<<"${CXX:-c++}"
  require_working "${compiler[@]}"
  "${compiler[@]}" -std=c++11 -o example "$examples/scopes.cc" "${flags[@]}"
  run ./example >phases.txt
  expect_match '^parse: [1-9][0-9]+ ms' phases.txt
  expect_match '^render: [1-9][0-9]+ ms' phases.txt
  expect_match '^render took [1-9][0-9]+ ms' phases.txt
}

python_shows_the_interpreter() {
  require /usr/bin/python3
  run /usr/bin/python3 "$examples/native.py" top.txt
  expect_match PyEval_EvalFrame top.txt
  expect_spans squares /usr/bin/python3 "$examples/native.py"
}

rust_names_its_hot_function() {
  require_working rustc
  MAKEFLAGS='' rustc -D warnings -o example "$examples/profile.rs" -L "$BUILDDIR/.libs"
  run ./example top.txt
  expect_match 'profile::collatz_steps' top.txt
  expect_spans batch ./example
}

run_tests c_names_its_hot_function cxx_gives_each_phase_its_time python_shows_the_interpreter \
  rust_names_its_hot_function
