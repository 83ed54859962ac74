#!/usr/bin/env bash
# Dumps and thread creation in a program that is not linked with the library.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

readonly HOST=$BUILDDIR/tests/probes/threads_host

dlopen_gives_a_dump_of_older_threads_but_no_creations() {
  timeout 60 "$HOST" "$LIBRARY" >stdout
  expect_match '^4 threads$' stdout
  expect_match '^  #0   main ' stdout
  expect_match '^  #0   spin_for_ever ' stdout
  [[ $(grep -c ' wait_for_ever ' stdout) == 2 ]] || fail "not two waiters: $(cat stdout)"
  ! grep -E 'truncated|unreachable' stdout || fail "a stack is not whole: $(cat stdout)"
  expect_match 'link or preload libcpuprof.so' stdout
}

the_variable_writes_creations_at_exit() {
  preloaded CPUPROFILE_THREADCREATE=out.folded "$HOST"
  expect_silence
  expect_files out.folded
  expect_match '^_start;.*;main 3$' out.folded
}

run_tests dlopen_gives_a_dump_of_older_threads_but_no_creations the_variable_writes_creations_at_exit
