#!/usr/bin/env bash
# The main job on a build for another processor: preloading, record and the reports. $EMULATOR is
# a program that runs that build's programs, and $CC is its compiler. scripts/cross-check sets both.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

cpuprof() { timeout 120 "$EMULATOR" "$BUILDDIR/cpuprof" "$@"; }

expect_both_threads() {
  expect_ms '^_start;.*;main;burn_in_main' "$1" 255 345
  expect_ms ';helper_main;burn_in_helper' "$1" 255 345
  expect_ms 'truncated|lost' "$1" 0 0
}

the_program_signs_its_return_addresses() {
  "${CC%gcc}objdump" -d "$PLAIN_HOST" >code
  expect_match paciasp code
}

a_preload_gives_whole_named_stacks_and_keeps_the_status() {
  expect_status 7 timeout 120 "$EMULATOR" -E LD_PRELOAD="$LIBRARY" -E CPUPROFILE=cpu.prof \
    -E CPUPROFILE_FREQUENCY=250 "$PLAIN_HOST" 300 7 >stdout 2>stderr
  expect_match '^done$' stdout
  expect_silence
  cpuprof convert cpu.prof -o cpu.folded
  expect_both_threads cpu.folded
  cpuprof top --thread sidekick cpu.prof >table
  expect_match '% +burn_in_helper$' table
}

record_prints_the_hottest_functions_and_leaves_a_flame_graph() {
  expect_status 3 cpuprof record -o cpu.folded -o flame.html -- "$EMULATOR" "$PLAIN_HOST" 300 3 \
    >stdout 2>stderr
  expect_match '% +burn_in_main$' stderr
  expect_match burn_in_helper flame.html
  expect_both_threads cpu.folded
}

allocations_and_waits_have_whole_stacks() {
  cpuprof record --heap-rate 1 -o out.folded -- "$EMULATOR" "$PLAIN_HOST" 0 0 >stdout 2>stderr
  expect_match '^_start;.*;main;.*puts.* [1-9][0-9]*$' out.folded
  cat >waiter.c <<'END'
#include <pthread.h>
#include <unistd.h>
static void *nap(void *unused) { return usleep(500000), unused; }
int main(void) { pthread_t t; return pthread_create(&t, 0, nap, 0) || pthread_join(t, 0); }
END
  $CC -O1 -mbranch-protection=standard waiter.c -o waiter
  cpuprof record --block-rate 1 -o waits.folded -- "$EMULATOR" ./waiter >stdout 2>stderr
  expect_ms '^_start;.*;main' waits.folded 90 60000
}

# The emulator refuses the clone by which the library starts this program.
the_reader_of_dwarf_agrees_with_addr2line() {
  local address place
  address=$("${CC%gcc}nm" "$PLAIN_HOST" | awk '$3 == "helper_main" { print $1 }')
  place=$("${CC%gcc}addr2line" -s -e "$PLAIN_HOST" "$address")
  "$EMULATOR" "$BUILDDIR/.libs/cpuprof-dwarf" "$PLAIN_HOST" "$PLAIN_HOST" <<<"$address" >answer
  cat answer
  expect_match helper_main answer
  expect_match "${place%:*}" answer
  expect_match "\\b${place#*:}\\b" answer
}

run_tests the_program_signs_its_return_addresses \
  a_preload_gives_whole_named_stacks_and_keeps_the_status \
  record_prints_the_hottest_functions_and_leaves_a_flame_graph \
  allocations_and_waits_have_whole_stacks the_reader_of_dwarf_agrees_with_addr2line
