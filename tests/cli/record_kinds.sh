#!/usr/bin/env bash
# cpuprof record --heap and --block.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

CPUPROF=$BUILDDIR/cpuprof
HOST=$SCRATCH/kinds_host
$CC -D_GNU_SOURCE -g -O1 -pthread -o "$HOST" "$SRCDIR/tests/cli/kinds_host.c"

record() { timeout 120 "$CPUPROF" record "$@" >stdout 2>stderr; }

# expect_total FUNCTION TOTAL TOP-ARGUMENT...
expect_total() {
  "$CPUPROF" top --json "${@:3}" >"$SCRATCH/table"
  expect_match "\"$1\", \"self\": [0-9]+, \"total\": $2}" "$SCRATCH/table"
}

the_heap_alone_shows_what_was_allocated() {
  record --heap --heap-rate 1 "$HOST"
  expect_files heap.prof
  expect_total churn 4000000 heap.prof
  expect_total leak 1000000 heap.prof
  expect_total leak_in_child 2000000 --type inuse_space heap.prof
  expect_match '^alloc_space: .* allocations; .* still in use' stderr
  expect_match '% +churn$' stderr
  expect_match 'Next: cpuprof flame heap.prof -o heap.html' stderr
}

blocking_alone_goes_to_the_named_file() {
  record --block -o waits.prof "$HOST"
  expect_files waits.prof
  expect_total wait_in_vain 1 --type contentions waits.prof
  expect_match '^delay: .* in 1 wait$' stderr
  expect_match '% +semaphore$' stderr
}

each_kind_of_a_tree_has_its_own_files() {
  record --cpu --heap-rate 1 --block -o out.prof -o out.folded sh -c '"$0"; "$0"; :' "$HOST"
  expect_files out{,.heap,.block}.{prof,folded}
  expect_ms compute out.folded 120 250
  expect_total churn 8000000 out.heap.prof
  expect_total leak_in_child 4000000 --label process=kinds_host out.heap.prof
  expect_total wait_in_vain 2 --type contentions out.block.prof
}

kinds_have_default_names() {
  record --heap --block true
  expect_files heap.prof block.prof
  expect_match 'no wait for .* was sampled' stderr
  record -F 100 --heap true
  expect_files cpu.prof heap.prof block.prof
}

bad_options_stop_the_program_from_running() {
  expect_status 2 record --heap-rate 0 touch ran
  expect_status 2 record --block-rate soon touch ran
  expect_status 2 record --cpu --heap -o a.prof -o a.heap.prof touch ran
  expect_match 'two kinds .* a.heap.prof' stderr
  mkfifo pipe
  expect_status 2 record --heap --block -o pipe touch ran
  mkdir a.block.prof
  expect_status 1 record --heap --block -o a.prof touch ran
  expect_files a.block.prof pipe
}

a_killed_process_keeps_its_heap_and_its_waits() {
  expect_status 137 record --heap-rate 1 --block "$HOST" kill
  expect_total churn 4000000 heap.prof
  expect_total leak 1000000 --type inuse_space heap.prof
  expect_total wait_in_vain 1 --type contentions block.prof
}

the_users_allocator_serves_the_calls() {
  local jemalloc
  jemalloc=$($CC -print-file-name=libjemalloc.so.2)
  [[ -f $jemalloc ]] || skip "jemalloc is not installed"
  LD_PRELOAD=$jemalloc record --heap-rate 1 "$HOST"
  expect_total churn 4000000 heap.prof
  (($(printed jemalloc) >= 5000000)) || fail "jemalloc was passed over: $(cat stdout)"
}

works_from_an_awkward_folder() {
  mkdir -p 'a b:c/.libs'
  cp "$CPUPROF" 'a b:c'
  cp -L "$BUILDDIR"/.libs/{libcpuprof{,-heap,-block}.so,cpuprof-dwarf} 'a b:c/.libs'
  CPUPROF='a b:c/cpuprof' record --heap-rate 1 --block "$HOST"
  expect_total churn 4000000 heap.prof
  expect_total wait_in_vain 1 --type contentions block.prof
}

run_tests the_heap_alone_shows_what_was_allocated blocking_alone_goes_to_the_named_file \
  each_kind_of_a_tree_has_its_own_files kinds_have_default_names \
  bad_options_stop_the_program_from_running a_killed_process_keeps_its_heap_and_its_waits \
  the_users_allocator_serves_the_calls works_from_an_awkward_folder
