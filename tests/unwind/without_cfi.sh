#!/usr/bin/env bash
# Code that has no CFI in memory keeps its callers, and never gets false ones.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

[[ $(uname -m) == x86_64 ]] || skip "only x86-64 code is read"

readonly CPUPROF=$BUILDDIR/cpuprof
readonly SOURCES=(-D_GNU_SOURCE -I"$SRCDIR/tests" "$SRCDIR"/tests/unwind/{works.c,assembly.S})
readonly BARE=(-fno-asynchronous-unwind-tables -fno-unwind-tables)

step() { timeout 120 "$BUILDDIR/tests/unwind/shadow" ./works.so "$@"; }
record() { timeout 120 "$CPUPROF" record -o cpu.folded "$@" >stdout 2>stderr; }

# expect_share PATTERN PERCENT: of the time that has a stack.
expect_share() {
  awk -v pattern="$1" -v least="$2" '!/^\[(startup|unsampled)/ { all += $NF } $0 ~ pattern { ns += $NF }
    END { exit all == 0 || ns < all * least / 100 }' cpu.folded || fail "'$1' has under $2%: $(cat cpu.folded)"
}

every_instruction_has_its_true_callers() {
  for flags in "-O2 ${BARE[*]}" "-O0 ${BARE[*]}" '-O2 -fno-omit-frame-pointer'; do
    # shellcheck disable=SC2086 # several flags
    $CC $flags -shared -fPIC -o works.so "${SOURCES[@]}"
    for work in assembly trampoline compiled; do step $work 5000 100; done
  done
}

so_it_has_in_other_peoples_assembly() {
  local status
  $CC -O2 -shared -fPIC -o works.so "${SOURCES[@]}"
  for work in gmp zstd openssl; do
    status=0
    step $work 25000 95 || status=$?
    ((status == 0 || status == 77)) || fail "$work"
  done
}

a_profile_has_them_from_inside_and_outside() {
  $CC -O2 -fno-omit-frame-pointer -rdynamic -o works "${SOURCES[@]}"
  record ./works assembly 150
  expect_share '^_start;.*;main;assembly;[a-z_]+[ ;]' 90
  expect_share 'main;assembly;frameless ' 3
  record ./works trampoline 100
  expect_share '^_start;.*;main;trampoline;.unknown.;behind_trampoline;pushes' 90
  record env -i ./works assembly 150
  if grep -q 'sampled from outside' stderr; then expect_share '^_start;.*;main;assembly;[a-z_]+[ ;]' 90; fi
}

# Reading ahead finds no return in `endless`, so only its tables can show its caller.
write_endless() {
  printf '%s\n' '#include "live/support/burn.h"' '#include <stdlib.h>' 'static BURNER(hot);' \
    'OWN_FRAME void endless(int ms) { volatile char room[100]; for (room[0] = 0;; room[0]++) {' \
    'hot(10); if (room[0] * 10 >= ms) exit(0); } }' >endless.c
  echo 'void endless(int); int main(int argc, char **argv) { endless(argc > 1 ? 1000 : 100); return !argv; }' >main.c
}

build() { $CC -O2 -fomit-frame-pointer -I"$SRCDIR/tests" "$@"; }

a_programs_rules_are_used_wherever_they_are() {
  write_endless
  build -g "${BARE[@]}" -o debug_frame main.c endless.c
  build -Wl,--no-eh-frame-hdr -o unindexed main.c endless.c
  objcopy --only-keep-debug --compress-debug-sections debug_frame stripped.debug
  objcopy --strip-all --add-gnu-debuglink=stripped.debug debug_frame stripped
  for program in debug_frame unindexed stripped; do
    record ./$program
    expect_share '^_start;.*;main;endless;hot' 90
  done
}

so_are_a_librarys_once_the_collector_has_read_them() {
  write_endless
  build -g "${BARE[@]}" -shared -fPIC -o libendless.so endless.c
  build -o program main.c "$PWD/libendless.so"
  preloaded CPUPROFILE=cpu.folded CPUPROFILE_FREQUENCY=1000 ./program long
  expect_share '^_start;.*;main;endless;hot' 50
  expect_share '^(_start;.*;main|.truncated.);endless;hot' 90
}

run_tests every_instruction_has_its_true_callers so_it_has_in_other_peoples_assembly \
  a_profile_has_them_from_inside_and_outside a_programs_rules_are_used_wherever_they_are \
  so_are_a_librarys_once_the_collector_has_read_them
