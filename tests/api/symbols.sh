#!/usr/bin/env bash
# Lines reach profiles through a child that the host does not notice, and that may misbehave.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require objcopy readelf

readonly SOURCE=$SRCDIR/tests/api/symbols_host.c HOST=$SCRATCH/host
$CC -O2 -g -pthread -Wl,--build-id -I"$SRCDIR/include" -o "$HOST" "$SOURCE" "$LIBRARY" \
  -Wl,-rpath,"$BUILDDIR/.libs"
CALL_SITE=$(grep -n 'the call site' "$SOURCE" | cut -d: -f1)

run() { timeout 120 env "$@" >stdout 2>stderr || fail "status $? from $*: $(cat stderr)"; }

expect_lines() {
  expect_match "^stir at .*symbols_host.c:[0-9]+<churn at .*symbols_host.c:$CALL_SITE\$" stdout
}

# stand_in: makes the script on stdin the reader of DWARF, for CPUPROFILE_MODULE_DIR=$PWD.
stand_in() {
  cat <(echo '#!/bin/bash') - >cpuprof-dwarf
  chmod +x cpuprof-dwarf
}

any_host_gets_lines_and_notices_no_child() {
  for mode in plain closed ignoring deleted; do
    cp "$HOST" host
    run ./host $mode
    expect_lines
  done
}

the_variable_or_a_new_seccomp_filter_leaves_only_names() {
  run CPUPROFILE_DWARF=0 "$HOST" plain
  expect_match '^churn$' stdout
  run "$HOST" filtered
  expect_match '^churn$' stdout
}

a_file_and_a_pipe_get_lines_at_exit() {
  run CPUPROFILE=out.folded "$HOST" work
  expect_match ';main;churn;stir ' out.folded
  CPUPROFILE=/dev/stdout "$HOST" work | cat >piped.prof
  zgrep -qa symbols_host.c piped.prof || fail "the pipe got no lines"
  run "$HOST" load piped.prof
}

a_stripped_program_gets_names_and_lines_later() {
  local id
  id=$(readelf -n "$HOST" | awk '/Build ID/ { print $3 }')
  mkdir -p "debug/.build-id/${id:0:2}"
  objcopy --only-keep-debug "$HOST" "debug/.build-id/${id:0:2}/${id:2}.debug"
  objcopy --strip-all "$HOST" stripped
  run CPUPROFILE_DEBUG_DIRS="/nowhere:$PWD/debug" ./stripped plain
  expect_lines
  run CPUPROFILE=out.prof ./stripped work
  run "$HOST" load out.prof
  expect_match '^stripped\+0x' stdout
  rm stripped
  run "$HOST" load out.prof "/nowhere:$PWD/debug"
  expect_lines
  if grep churn loaded.folded; then fail "the original was changed"; fi
}

the_child_inherits_nothing() {
  stand_in <<END
tr '\0' '\n' </proc/\$\$/environ >$PWD/environment
ls -l /proc/\$\$/fd/ >$PWD/descriptors
END
  run CPUPROFILE_MODULE_DIR="$PWD" LD_PRELOAD="$LIBRARY" "$HOST" plain 7>private
  expect_match '^CPUPROFILE_DWARF_SECONDS=' environment
  expect_match ' 2 -> /dev/null' descriptors
  if grep -vE '^(CPUPROFILE_DWARF_SECONDS|LD_LIBRARY_PATH)=' environment ||
    grep private descriptors; then fail "it inherited that"; fi
}

whole_records_survive_a_crash_and_elf_names_the_outermost() {
  stand_in <<'END'
while read -r a; do printf '%s 2\n_ZN1n5innerEv\tf.h\t3\t1\t2\n__GI_alias\tf.c\t9\t1\t8\n' $a; done
printf '%s 1\ncut' 1
kill -KILL $$
END
  run CPUPROFILE_MODULE_DIR="$PWD" "$HOST" plain
  expect_match '^n::inner at f.h:3<churn at f.c:9$' stdout
}

malformed_answers_are_not_believed() {
  for record in '%s 99999999999\n' '%s 1\nx\tf\033.c\t1\t1\t1\n' '%s 1\nx\tf.c\t-1\t1\t1\n' \
    '%s 2\nx\tf.c\t1\t1\t1\n'; do
    stand_in <<<"while read -r a; do printf '$record' \$a; done"
    run CPUPROFILE_MODULE_DIR="$PWD" "$HOST" plain
    expect_match '^churn$' stdout
    if grep ' at ' stdout; then fail "believed $record"; fi
  done
}

names_are_on_disk_before_a_child_that_hangs_is_ended() {
  stand_in <<<"echo \$\$ >$PWD/pid; cp $PWD/out.folded $PWD/early.folded; exec sleep 600"
  run CPUPROFILE_MODULE_DIR="$PWD" CPUPROFILE=out.folded "$HOST" work
  expect_silence
  expect_match ';main;churn ' early.folded
  expect_match ';main;churn ' out.folded
  [[ ! -e /proc/$(cat pid) ]] || fail "the child lives on"
}

run_tests any_host_gets_lines_and_notices_no_child \
  the_variable_or_a_new_seccomp_filter_leaves_only_names a_file_and_a_pipe_get_lines_at_exit \
  a_stripped_program_gets_names_and_lines_later the_child_inherits_nothing \
  whole_records_survive_a_crash_and_elf_names_the_outermost malformed_answers_are_not_believed \
  names_are_on_disk_before_a_child_that_hangs_is_ended
