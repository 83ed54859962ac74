#!/usr/bin/env bash
# A profile that was taken without debug information gets its lines later.
# shellcheck source=tests/symbols/symbols.sh
source "$SRCDIR/tests/symbols/symbols.sh"

build_with_api symbolize "$HERE/symbolize.c"

# symbolize IN OUT [DEBUG-FOLDERS]
symbolize() {
  timeout 120 "$SCRATCH/symbolize" "$@" >/dev/null
  read_frames "$2"
}

profile_stripped() {
  build gcc "$@"
  separate "store/$(build_id_path nest)"
  profile ./nest
  expect_placeholders
}

a_stripped_profile_gets_its_lines() {
  profile_stripped "$@"
  symbolize out.prof named.prof "$PWD/store"
  expect_lines
}

so_does_one_that_is_not_pie() { a_stripped_profile_gets_its_lines -fno-PIE -no-pie; }

the_debug_file_alone_is_enough() {
  profile_stripped
  rm nest
  symbolize out.prof named.prof "$PWD/store"
  expect_lines
}

skipped_lines_are_added_once() {
  build gcc
  profile CPUPROFILE_DWARF=0 ./nest
  symbolize out.prof once.prof
  expect_lines
  symbolize once.prof twice.prof
  expect_lines
}

a_rebuilt_binary_is_not_used() {
  profile_stripped
  build_impostor
  mv impostor nest
  symbolize out.prof named.prof
  expect_no_impostor
  expect_placeholders
}

nor_is_it_without_a_build_id() {
  build gcc -s -Wl,--build-id=none
  profile ./nest
  build_impostor -Wl,--build-id=none
  mv impostor nest
  symbolize out.prof named.prof
  expect_no_impostor
  expect_placeholders
}

run_all a_stripped_profile_gets_its_lines so_does_one_that_is_not_pie \
  the_debug_file_alone_is_enough skipped_lines_are_added_once a_rebuilt_binary_is_not_used \
  nor_is_it_without_a_build_id
