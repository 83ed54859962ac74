#!/usr/bin/env bash
# What is said of stripped code, and that a file with its names can still supply them.
# shellcheck source=tests/names/names.sh
source "$SRCDIR/tests/names/names.sh"

readonly HOST=$SCRATCH/loader_host PLUGIN=$SCRATCH/plugin.so FULL=$SCRATCH/full/plugin.so
mkdir full
build "$HOST" loader_host.c -ldl
build "$FULL" plugin.c -g -shared -fPIC -Wl,--build-id
strip "$FULL" -o "$PLUGIN"

the_choice_of_an_ifunc_has_its_public_name() {
  by_record "$HOST" keep "$PLUGIN" call_ifunc 80
  expect_share ';main;call_ifunc;copy[ ;]' 70
}

tables_show_the_nearest_named_caller() {
  local row='plugin\.so\+0x[0-9a-f]+ \(under call_static\)$'
  by_record "$HOST" keep "$PLUGIN" call_static 160
  expect_match "$row" stderr
  "$CPUPROF" top out.prof >table
  [[ $(grep -cE "$row" table) == 2 ]] || fail "not a row for each function: $(<table)"
  "$CPUPROF" top --json out.prof >json
  expect_match '"name": "plugin\.so\+0x[0-9a-f]+", .*"under": "call_static", "under_percent": 100' json
  "$CPUPROF" top --binary "$FULL" out.prof >table
  expect_match ' hidden$' table
  expect_match ' hidden_too$' table
}

pprof_names_what_we_could_not() {
  require go
  $CC -O2 -g -D_GNU_SOURCE -I"$SRCDIR/tests" -pthread -Wl,--build-id -o full \
    "$SRCDIR/tests/live/plain_host.c"
  strip full -o bare
  by_record ./bare 80 0
  go tool pprof -top full out.prof >top
  expect_match '% +burn_in_main$' top
  go tool pprof -top out.prof >top
  expect_match '% +bare\+0x[0-9a-f]+$' top
  rm bare
  go tool pprof -top out.prof >top
  expect_match '% +bare\+0x[0-9a-f]+$' top
}

run_tests the_choice_of_an_ifunc_has_its_public_name tables_show_the_nearest_named_caller \
  pprof_names_what_we_could_not
