#!/usr/bin/env bash
# A library that has no file any more keeps its names.
# shellcheck source=tests/names/names.sh
source "$SRCDIR/tests/names/names.sh"

readonly HOST=$SCRATCH/loader_host PLUGIN=$SCRATCH/plugin.so
build "$HOST" loader_host.c -ldl
build "$PLUGIN" plugin.c -shared -fPIC -Wl,--build-id

exported_names_come_from_memory() {
  be_ordinary_user
  by_variable "$HOST" unlink "$PLUGIN" call_exported 80
  expect_share ';main;call_exported;hot' 70
  by_record "$HOST" closed-memfd "$PLUGIN" call_exported 80
  expect_share ';main;call_exported;hot' 70
}

so_they_do_from_outside() {
  be_ordinary_user
  by_attaching "$HOST" unlink "$PLUGIN" call_exported 150
  expect_share ';main;call_exported;hot' 70
}

a_memfd_that_is_still_open_gives_all_names() {
  be_ordinary_user
  by_record "$HOST" memfd "$PLUGIN" call_static 80
  expect_share ';main;call_static;hidden' 70
}

root_gets_all_names() {
  head -c 1 "/proc/$$/map_files/$(awk 'NR == 1 { sub(/^0+/, ""); sub(/-0+/, "-"); print $1 }' /proc/$$/maps)" \
    >/dev/null || skip "it needs root"
  by_record "$HOST" unlink "$PLUGIN" call_static 80
  expect_share ';main;call_static;hidden' 70
}

two_builds_without_ids_do_not_share_names() {
  build one.so plugin.c -shared -fPIC -Wl,--build-id=none,--hash-style=sysv
  build two.so plugin.c -shared -fPIC -Wl,--build-id=none -DHOT=hot_in_the_second_build
  by_record "$HOST" unlink one.so call_exported 80
  expect_share ';main;call_exported;hot' 70
  by_record "$HOST" unlink one.so call_exported 50 unlink two.so call_exported 100
  expect_ms ';hot[ ;]' out.folded 0 75
  expect_ms ';hot_in_the_second_build' out.folded 0 125
}

run_tests exported_names_come_from_memory so_they_do_from_outside \
  a_memfd_that_is_still_open_gives_all_names root_gets_all_names \
  two_builds_without_ids_do_not_share_names
