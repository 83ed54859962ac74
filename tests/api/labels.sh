#!/usr/bin/env bash
# Labels reach Google's pprof, from a host that opens the library by dlopen.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require go

readonly HOST=$SCRATCH/host
$CC -O2 -pthread -I"$SRCDIR/include" -I"$SRCDIR/tests" -o "$HOST" \
  "$SRCDIR/tests/api/labelling_host.c" -ldl

tagfocus_separates_the_tenants() {
  timeout 120 "$HOST" "$LIBRARY" out.prof tenants
  pprof -top -tagfocus=tenant=red out.prof >red
  pprof -top -tagfocus=tenant=blue out.prof >blue
  expect_match '% +burn_for_red$' red
  expect_match '% +burn_for_blue$' blue
  if grep burn_for_blue red || grep burn_for_red blue; then fail "the tenants are mixed"; fi
  pprof -comments out.prof >comments
  expect_match '^title: shop$' comments
}

values_past_the_bound_show_as_overflow() {
  timeout 120 "$HOST" "$LIBRARY" out.prof requests
  pprof -raw out.prof >raw
  expect_match 'request:\[\[overflow\]\]' raw
  local kept
  kept=$(grep -oE 'request:\[[0-9]+\]' raw | sort -u | wc -l)
  ((kept == 4096)) || fail "$kept values were kept"
}

run_tests tagfocus_separates_the_tenants values_past_the_bound_show_as_overflow
