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

gates_real_runs_in_formats_without_counts() {
  local run format
  for run in 'old 550' 'same 550' 'slower 1000'; do
    record "${run% *}" first 150 second "${run#* }"
    for format in folded speedscope.json cpuprofile; do
      "$BUILDDIR/cpuprof" convert "${run% *}" -o "${run% *}.$format"
    done
  done
  expect_ms burn_second old.folded 500 600
  if grep -v '^[^#].* [0-9][0-9]*$' old.folded; then fail "the folded file is not plain"; fi
  for format in folded speedscope.json cpuprofile; do
    compare old.$format same.$format --fail-above 0
    compare same.$format old.$format --fail-above 0
    expect_match ' ~ burn_first$' stdout
    expect_status 1 compare old.$format slower.$format --fail-above 10
    expect_match 'burn_second grew' stderr
  done
}

estimates_a_sample_from_the_lightest_stacks() {
  printf 'main;f 100300000\nmain;g 900100000\nmain;rare 1000200\n[unsampled] 17\n' >old
  sed 's/f 100/f 115/' old >same
  sed 's/f 100/f 170/' old >slower
  compare old same --fail-above 5
  expect_match 'weigh 1000200 in old' stdout
  compare old same --fail-above 5 --focus '^f$'
  expect_match 'weigh 1000200 in old' stdout
  expect_status 1 compare old slower --fail-above 5
  expect_status 1 compare old same --fail-above 5 --sample-weight 1
  compare old slower --fail-above 5 --sample-weight 10000000
}

tells_a_heaps_bytes_from_large_counts() {
  printf 'main;f 31470000\nmain;g 524800\n' >old
  printf 'main;f 36710000\nmain;g 524800\n' >same
  printf 'main;f 73410000\nmain;g 524800\n' >larger
  compare old same --fail-above 5
  expect_status 1 compare old larger --fail-above 5
  sed -i '/main;g/d' old same larger
  compare old same --fail-above 5
  expect_status 1 compare old larger --fail-above 5
  echo 'main;g 3' | tee -a old >>same
  expect_status 1 compare old same --fail-above 5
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

run_tests gates_real_runs gates_real_runs_in_formats_without_counts \
  estimates_a_sample_from_the_lightest_stacks tells_a_heaps_bytes_from_large_counts \
  allows_for_many_rows passes_a_rename_and_a_trifle \
  refuses_what_it_cannot_judge
