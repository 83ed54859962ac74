#!/usr/bin/env bash
# cpuprof diff: its table, and its gate on real runs and on exact counts.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

compare() { "$BUILDDIR/cpuprof" diff "$@" >stdout 2>stderr; }
record() { timeout 120 "$BUILDDIR/cpuprof" record -o "$1" "$SCRIPTED_HOST" "${@:2}" 2>stderr; }

gates_real_runs() {
  record old first 150 second 550
  record same first 150 second 550
  record slower first 150 second 1200
  record shifted first 550 second 150
  compare old same --fail-above 1
  expect_match ' ~ burn_first$' stdout
  compare slower old --fail-above 1
  expect_status 1 compare old slower --fail-above 10
  expect_match 'the total grew' stderr
  compare old slower --fail-above 200
  expect_status 1 compare old shifted --fail-above 10
  expect_match 'burn_first grew' stderr
  expect_match ' ~ \[total\]$' stdout

  for output in d.html d.svg d.txt d.prof; do compare old slower -o $output; done
  expect_match '<svg' d.svg
  expect_match '<script' d.html
  expect_match '\+[0-9.]+%   burn_second$' d.txt
  "$BUILDDIR/cpuprof" top -n 1 d.prof >table
  expect_match ' [67][0-9][0-9]\.[0-9]+ ms.*burn_second' table
}

allows_for_many_rows() {
  printf 'main;f 100\nmain;g 1000\n' >old
  printf 'main;f 160\nmain;g 1000\n' >new
  expect_status 1 compare old new --fail-above 59
  compare old new --fail-above 60
  seq -f 'main;other_%g 1' 500 | tee -a old >>new
  compare old new --fail-above 5
  expect_match ' ~ f$' stdout
}

passes_a_rename_and_a_trifle() {
  printf 'main;f 100000\nmain;small 100\n' >old
  printf 'main;renamed 100000\nmain;small 400\n' >new
  compare old new --fail-above 5
  expect_match 'new   renamed$' stdout
  expect_match '\+300.0%   small$' stdout
}

refuses_what_it_cannot_judge() {
  echo 'main 100' >some
  echo 'main 0' >none
  expect_status 1 compare some none --fail-above 5
  expect_status 2 compare some
  expect_status 2 compare some some --fail-above much
}

run_tests gates_real_runs allows_for_many_rows passes_a_rename_and_a_trifle \
  refuses_what_it_cannot_judge
