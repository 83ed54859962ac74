#!/usr/bin/env bash
# Names and lines that the command adds to a profile from a stripped program, and list.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require nm strip
PATH=$BUILDDIR:$PATH

cat >spin.c <<'SOURCE'
#include <time.h>
volatile unsigned sink;
__attribute__((noinline)) void spin(void) {
  for (int i = 0; i < 1000000; i++) sink += i; /* hot */
}
int main(void) {
  while (clock() < CLOCKS_PER_SEC / 5) spin();
}
SOURCE
$CC -g -O1 -Wl,--build-id spin.c -o full
strip full -o stripped
timeout 60 env LD_PRELOAD="$LIBRARY" CPUPROFILE=bare.prof ./stripped
readonly BARE=$SCRATCH/bare.prof FULL=$SCRATCH/full

# expect_hottest NAME ARGUMENT...
expect_hottest() {
  cpuprof top --json -n 1 "${@:2}" >table 2>errors
  expect_match "\"name\": \"$1\"" table
}

missing_names_come_with_advice() {
  expect_hottest 'stripped\+0x[0-9a-f]+' "$BARE"
  expect_match 'no names for .*stripped.*--binary' errors
  expect_failure 'cannot read --binary absent' cpuprof top --binary absent "$BARE"
}

a_binary_or_a_debug_folder_gives_names() {
  expect_hottest spin --binary "$FULL" "$BARE"
  local id
  id=$(readelf -n "$FULL" | awk '/Build ID/ { print $3 }')
  mkdir -p "debug/.build-id/${id:0:2}"
  cp "$FULL" "debug/.build-id/${id:0:2}/${id:2}.debug"
  expect_hottest spin --debug-dir debug "$BARE"
}

nm_gives_names_however_it_was_saved() {
  nm "$FULL" >plain
  nm -S "$FULL" | sed 's/$/\r/' | iconv -t UTF-16 >windows
  awk '$2 == "T" { print "0x" $1, $3 }' plain >pairs
  local file
  for file in plain windows pairs; do
    expect_hottest spin --symbols $file "$BARE"
    [[ ! -s errors ]] || fail "$file: $(cat errors)"
  done
  expect_failure 'no line of a hexadecimal' cpuprof top --symbols "$SCRATCH/spin.c" "$BARE"
  expect_failure 'not text' cpuprof top --symbols "$FULL" "$BARE"
}

addresses_of_the_run_are_named_too() {
  printf 'heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x2010 0x1010\n' >heap
  printf 'Add these\n1000 main\n2000 _ZN4pool4growEv\n' >symbols
  expect_hottest pool::grow --symbols symbols heap
  expect_match 'skipped.*: 1, the first at line 1' errors
}

convert_adds_lines_for_list() {
  cpuprof convert "$BARE" --binary "$FULL" -o named.prof
  cpuprof list spin named.prof >listing
  expect_match '%  spin in .*spin\.c$' listing
  expect_match '% +4 +for .*hot' listing
  expect_match '^ +2 +volatile' listing
  expect_failure "no function with samples matches 'absent'" cpuprof list absent named.prof

  mv "$SCRATCH/spin.c" .
  cpuprof list spin named.prof --source-dir . >moved
  expect_match 'hot' moved
  mv spin.c gone.c
  cpuprof list spin named.prof >without
  expect_match 'not found' without
  expect_match '% +4$' without
}

# Were the binary read, the lines that the profile lacks would appear.
a_profile_with_names_is_not_symbolized() {
  timeout 60 env LD_PRELOAD="$LIBRARY" CPUPROFILE=names.prof CPUPROFILE_DWARF=0 "$FULL"
  cpuprof convert names.prof -o names.speedscope.json
  if grep -q 'spin\.c' names.speedscope.json; then fail "the binary was read"; fi
  cpuprof convert names.prof -o lines.prof
  cpuprof convert lines.prof -o lines.speedscope.json
  expect_match 'spin\.c' lines.speedscope.json
}

run_tests missing_names_come_with_advice a_binary_or_a_debug_folder_gives_names \
  nm_gives_names_however_it_was_saved addresses_of_the_run_are_named_too \
  convert_adds_lines_for_list a_profile_with_names_is_not_symbolized
