#!/usr/bin/env bash
# cpuprof never replaces a file of gperftools 2.18, for which peer.c stands, however that got into
# the process tree. gperftools.sh has the cases with the installed gperftools.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly PEER=$SCRATCH/libpeer.so PLAIN=$SCRATCH/plain LINKED=$SCRATCH/linked STATIC=$SCRATCH/static
cat >host.c <<'END'
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
int main(int count, char **arguments) {
  if (count > 2 && strcmp(arguments[1], "open") == 0 && !dlopen(arguments[2], RTLD_NOW)) return 1;
  if (count > 2 && strcmp(arguments[1], "run") == 0 && system(arguments[2]) != 0) return 1;
  while (clock() < CLOCKS_PER_SEC / 15)
    for (volatile int i = 0; i < 100000; i++) {}
  if (count > 1 && strcmp(arguments[1], "linger") == 0) nanosleep(&(struct timespec){1, 400000000}, NULL);
}
END
$CC -shared -fPIC -o "$PEER" "$SRCDIR/tests/compat/peer.c"
$CC -c host.c
$CC -o "$PLAIN" host.o -ldl
$CC -o "$LINKED" host.o -Wl,--no-as-needed "$PEER" -ldl
$CC -o "$STATIC" host.o "$SRCDIR/tests/compat/peer.c" -ldl

# run [VARIABLE=VALUE...] COMMAND...
run() { timeout 60 env LD_PRELOAD="$LIBRARY" CPUPROFILE=cpu.folded "$@" 2>stderr || fail "$(<stderr)"; }

expect_peers() { [[ $(<"$1") == "the peer's profile" ]] || fail "$1 was replaced: $(echo *)"; }

# expect_ours FOLDED-FILE...: they hold most of the host's 66 ms.
expect_ours() { awk '{ ns += $NF } END { exit ns < 40e6 }' "$@" || fail "$*: $(cat "$@")"; }

expect_two_files() {
  expect_peers cpu.folded
  expect_ours cpu_*.folded
}

expect_two_files_and_a_warning() {
  expect_two_files
  [[ $(grep -c '^cpuprof: .*CPUPROFILE_CPU' stderr) == 1 ]] || fail "not one warning: $(<stderr)"
}

as_a_shared_library() {
  run "$LINKED"
  expect_two_files_and_a_warning
}

loaded_before_us() {
  run LD_PRELOAD="$PEER $LIBRARY" "$PLAIN"
  expect_two_files_and_a_warning
}

# A checkpoint comes while the peer's file is still empty.
linked_statically() {
  run "$STATIC" linger
  expect_two_files_and_a_warning
}

opened_later() {
  run "$PLAIN" open "$PEER"
  expect_two_files_and_a_warning
}

in_a_child() {
  run "$PLAIN" run "$LINKED"
  expect_two_files_and_a_warning
}

in_a_parent_without_us() {
  run LD_PRELOAD= "$LINKED" run "LD_PRELOAD='$LIBRARY' $PLAIN"
  expect_two_files
}

with_the_same_path_in_our_own_variable() {
  run CPUPROFILE_CPU=./cpu.folded "$LINKED"
  expect_two_files_and_a_warning
}

another_path_in_our_own_variable_is_used_as_it_is() {
  run CPUPROFILE_CPU=own.folded "$LINKED"
  expect_peers cpu.folded
  expect_ours own.folded
  [[ ! -s stderr ]] || fail "$(<stderr)"
}

when_both_add_the_process_id() {
  run CPUPROFILE=cpu CPUPROFILE_USE_PID=1 "$STATIC"
  local files=(cpu_*)
  expect_peers "${files[0]}"
  gzip -t <"${files[0]}_1"
}

# gperftools 2.10 sets the top bit of the path's first byte for its descendants.
the_mark_of_an_older_parent_is_understood() {
  echo "the peer's profile" >cpu.folded
  run CPUPROFILE=$'\xe3pu.folded' "$PLAIN"
  expect_two_files
  run CPUPROFILE=$'\xe9.folded' "$PLAIN"
  expect_ours $'\xe9.folded'
}

run_tests as_a_shared_library loaded_before_us linked_statically opened_later in_a_child \
  in_a_parent_without_us with_the_same_path_in_our_own_variable \
  another_path_in_our_own_variable_is_used_as_it_is when_both_add_the_process_id \
  the_mark_of_an_older_parent_is_understood
