#!/usr/bin/env bash
# With ?seconds=N, the routes of totals give only what was added meanwhile, also where there are lines.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

require curl
[[ -e $BUILDDIR/.libs/cpuprof-http.so ]] || skip "configured --without-http"

end_case() { touch stop && wait; }
fetch() { curl -sSf --unix-socket socket -o "$1" "http://localhost/debug/pprof/$2"; }

a_change_leaves_out_what_came_before() {
  local route fetchers=() fetcher
  $CC -O2 -g -pthread -I"$SRCDIR/tests" -o host "$SRCDIR/tests/service/changes_host.c"
  timeout 120 env CPUPROFILE_HTTP="unix:$PWD/socket" \
    LD_PRELOAD="$BUILDDIR/.libs/libcpuprof-heap.so $BUILDDIR/.libs/libcpuprof-block.so" ./host &
  await test -e ready
  for route in heap allocs block mutex threadcreate; do
    fetch "$route.all" "$route"
    fetch "$route.change" "$route?seconds=1" &
    fetchers=($!)
    fetch "$route.html" "flame?kind=$route&seconds=1" &
    for fetcher in "${fetchers[@]}" $!; do wait "$fetcher"; done
    "$BUILDDIR/cpuprof" convert -o all.folded "$route.all"
    "$BUILDDIR/cpuprof" convert -o change.folded "$route.change"
    expect_match 'main;before;do_one_of_each' all.folded
    expect_match 'main;during;do_one_of_each' change.folded
    expect_match '"during"' "$route.html"
    if grep -E 'main;before|"before"' change.folded "$route.html"; then fail "$route has the past"; fi
  done
}

run_tests a_change_leaves_out_what_came_before
