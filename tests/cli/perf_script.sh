#!/usr/bin/env bash
# What perf script printed of the same samples, with different fields, reads the same.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
PATH=$BUILDDIR:$PATH
readonly INPUTS=$SRCDIR/tests/cli/perf_inputs

# expect_stacks EXPECTED ARGUMENT...
expect_stacks() {
  cpuprof convert "${@:2}" -o out.folded 2>errors
  [[ $(<out.folded) == "$1" && ! -s errors ]] || fail "${*:2}: $(cat out.folded errors)"
}

any_fields_give_the_same_stacks() {
  local file
  for file in "$INPUTS"/flat-*.txt; do expect_stacks 'fill 8' "$file"; done
  for file in "$INPUTS"/graph-*.txt; do expect_stacks 'worker;fill 8' "$file"; done
}

threads_keep_any_name() {
  local file
  for file in "$INPUTS"/*-{address,columns,tail,source,untimed,command}.txt; do
    cpuprof convert "$file" -o out.speedscope.json
    grep -oE '"sampled", *"name": *"[^"]*"' out.speedscope.json | cut -d'"' -f6 | sort |
      diff - <(sort "$INPUTS/threads.list") || fail "the threads of $file"
  done
}

periods_are_told_from_ids_and_addresses() {
  expect_stacks 'fill 8' --type page-faults "$INPUTS/flat-columns.txt"
  expect_stacks 'fill 8' --type page-faults "$INPUTS/flat-untimed.txt"
  expect_stacks 'fill 8' --type period "$INPUTS/flat-period.txt"
  expect_stacks 'worker;fill 8' --type period "$INPUTS/graph-period.txt"
}

source_lines_are_kept() {
  local file
  for file in "$INPUTS"/*-{source,bare}.txt; do
    cpuprof list fill "$file" >listing
    expect_match '100.0% +4$' listing
  done
}

run_tests any_fields_give_the_same_stacks threads_keep_any_name \
  periods_are_told_from_ids_and_addresses source_lines_are_kept
