#!/usr/bin/env bash
# Debug information that is wrong, gone or unwanted costs lines, and never gives wrong names.
# shellcheck source=tests/symbols/symbols.sh
source "$SRCDIR/tests/symbols/symbols.sh"

another_build_id_in_the_store_is_not_used() {
  local path
  build gcc
  build_impostor
  path=store/$(build_id_path nest)
  separate "$path"
  objcopy --only-keep-debug impostor "$path"
  profile CPUPROFILE_DEBUG_DIRS="$PWD/store" ./nest
  expect_no_impostor
  expect_placeholders
}

# The link's checksum is that of the impostor, so only the build id tells them apart.
another_build_id_behind_a_debuglink_is_not_used() {
  build gcc
  build_impostor
  objcopy --only-keep-debug impostor nest.debug
  objcopy --strip-debug --add-gnu-debuglink=nest.debug nest
  profile ./nest
  expect_no_impostor
  expect_names_alone
}

another_checksum_is_not_used_without_a_build_id() {
  build gcc -Wl,--build-id=none
  build_impostor -Wl,--build-id=none
  separate nest.debug
  objcopy --add-gnu-debuglink=nest.debug nest
  objcopy --only-keep-debug impostor nest.debug
  profile ./nest
  expect_no_impostor
  expect_placeholders
}

another_builds_dwo_is_not_used() {
  local flags=(-O2 -g -gsplit-dwarf -c)
  gcc "${flags[@]}" "$HERE/nest_main.c" "$HERE/nest_work.c"
  gcc nest_main.o nest_work.o -o nest
  gcc "${flags[@]}" -Dnest_{inner=fake_inner,spin=fake_spin} "$HERE/nest_work.c"
  profile ./nest
  expect_no_impostor
  expect_match '^nest_spin ' frames
}

# A program's own file stays within reach through /proc, so nothing need be lost.
a_deleted_binary_keeps_its_lines() {
  build gcc
  profile ./nest delete
  [[ ! -e nest ]] || fail "the binary is still there"
  expect_lines
}

a_replaced_binary_keeps_its_own_lines() {
  build gcc "$@"
  build_impostor "$@"
  profile ./nest impostor
  expect_no_impostor
  expect_lines
}

a_replaced_binary_needs_no_build_id() { a_replaced_binary_keeps_its_own_lines -Wl,--build-id=none; }

a_replaced_library_has_its_own_names_or_none() {
  gcc -O2 -g -shared -fPIC "$HERE/nest_work.c" -o libnest.so
  gcc -O2 -g -shared -fPIC -Dnest_{inner=fake_inner,spin=fake_spin} "$HERE/nest_work.c" -o fake.so
  gcc -O2 -g "$HERE/nest_main.c" "$PWD/libnest.so" -o nest
  # The program takes the library for its own file.
  profile bash -c 'CPUPROFILE=library.prof exec -a libnest.so ./nest fake.so'
  read_frames library.prof
  [[ ! -e fake.so ]] || fail "the library was not replaced"
  expect_no_impostor
  expect_match '^(nest_spin|libnest\.so\+0x[0-9a-f]+) ' frames
}

dwarf_can_be_switched_off() {
  build gcc
  profile CPUPROFILE_DWARF=0 ./nest
  expect_names_alone
}

the_host_sees_no_child() {
  build_with_api host "$HERE/watchful_host.c" "$HERE/nest_work.c"
  timeout 120 ./host out.prof || fail "the host noticed"
  read_frames out.prof
  expect_frames "$(head -n 5 <<<"$LINES_OF_NEST")"
}

run_all another_build_id_in_the_store_is_not_used another_build_id_behind_a_debuglink_is_not_used \
  another_checksum_is_not_used_without_a_build_id another_builds_dwo_is_not_used \
  a_deleted_binary_keeps_its_lines a_replaced_binary_keeps_its_own_lines \
  a_replaced_binary_needs_no_build_id a_replaced_library_has_its_own_names_or_none \
  dwarf_can_be_switched_off the_host_sees_no_child
