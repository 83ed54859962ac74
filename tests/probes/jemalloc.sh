#!/usr/bin/env bash
# The controls for jemalloc, against the real one.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require jeprof objcopy python3

CPUPROF=$BUILDDIR/cpuprof
HOST=$SCRATCH/host
unset MALLOC_CONF

# build OUTPUT [LIBRARY...]
build() {
  $CC -g -O1 -I"$SRCDIR/include" -o "$1" "$SRCDIR/tests/probes/jemalloc_host.c" "${@:2}" \
    "$LIBRARY" -Wl,-rpath,"$BUILDDIR/.libs"
}

# host OPTIONS USE
host() {
  timeout 120 env LD_PRELOAD="${PRELOAD-libjemalloc.so.2}" MALLOC_CONF="$1" "$HOST" "$2" >stdout
}

total_of() { "$CPUPROF" top --json "$1" | sed -n '1s/.*"total": \([0-9]*\).*/\1/p'; }

says_what_to_do_without_jemalloc() {
  PRELOAD='' host '' availability
  expect_match '^profiling .*no jemalloc.*LD_PRELOAD' stdout
  expect_match '^stats .*no jemalloc' stdout
  [[ $(ls -A) == stdout ]] || fail "files were left: $(ls -A)"
}

says_what_to_do_without_prof_true() {
  host '' availability
  expect_match '^profiling .* MALLOC_CONF=prof:true' stdout
  expect_match '^stats available' stdout
  expect_match '^Allocated: ' stats.txt
}

a_profile_has_the_total_of_jeprof_and_ends_in_the_caller() {
  host prof:true,lg_prof_sample:15 dump
  local theirs ours
  theirs=$(jeprof --text --show_bytes "$HOST" dump.heap | awk '$1 == "Total:" { print $2 }')
  ours=$(total_of heap.prof)
  ((theirs > 30000000 && ours >= theirs - 1 && ours <= theirs + 1)) || fail "$ours, not $theirs"
  [[ $(total_of dump.heap) == "$ours" ]] || fail "the command reads another total"
  "$CPUPROF" convert heap.prof -o heap.folded
  expect_match ';keep_blocks [0-9]{8}$' heap.folded
  "$CPUPROF" list keep_blocks heap.prof >listing
  expect_match 'MiB.*kept = malloc' listing
}

switching_off_and_on_keeps_the_samples() {
  host prof:true,prof_active:false,prof_accum:true,lg_prof_sample:0 rates
}

a_failed_write_keeps_the_old_file() {
  echo before >old
  host prof:true failures
  [[ $(cat old) == before && $(ls -A) == $'old\nstdout' ]] || fail "changed: $(ls -lA)"
}

statistics_are_fresh() {
  host background_thread:true stats
  python3 -c 'import json; assert json.load(open("stats.json"))["jemalloc"]["stats"]["allocated"] > 4e7'
}

finds_a_static_jemalloc_under_each_prefix() {
  local archive prefix
  archive=$($CC -print-file-name=libjemalloc_pic.a)
  [[ -f $archive ]] || skip "libjemalloc_pic.a is not installed"
  for prefix in '' je_ _rjem_; do
    objcopy --redefine-sym mallctl="${prefix}mallctl" \
      --redefine-sym malloc_stats_print="${prefix}malloc_stats_print" "$archive" renamed.a
    build static renamed.a -lm -pthread
    PRELOAD='' HOST=./static host prof:true,lg_prof_sample:15 dump
    "$CPUPROF" convert heap.prof -o heap.folded
    expect_match ';keep_blocks [0-9]{8}$' heap.folded
  done
}

build "$HOST"
run_tests says_what_to_do_without_jemalloc says_what_to_do_without_prof_true \
  a_profile_has_the_total_of_jeprof_and_ends_in_the_caller switching_off_and_on_keeps_the_samples \
  a_failed_write_keeps_the_old_file statistics_are_fresh finds_a_static_jemalloc_under_each_prefix
