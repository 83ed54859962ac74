#!/usr/bin/env bash
# /debug/pprof/profile with the descendants of the process that serves.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

require curl
[[ -e $BUILDDIR/.libs/cpuprof-http.so ]] || skip "configured --without-http"
CPUPROF=$BUILDDIR/cpuprof

# serve PROGRAM [ARGUMENT...]: the program prints the id of its worker.
serve() {
  timeout 60 env LD_PRELOAD="$LIBRARY" CPUPROFILE_HTTP="unix:$PWD/socket" "$@" >stdout 2>stderr &
  server=$!
  await grep -qs worker stdout
}

end_case() {
  [[ -v server ]] || return 0
  kill "$server" 2>/dev/null || true
  wait "$server" || true
}

# fetch QUERY NAME: leaves NAME.prof and NAME.folded.
fetch() {
  curl -fsS --noproxy '*' --unix-socket socket "http://localhost/debug/pprof/profile?$1" -o "$2.prof"
  "$CPUPROF" convert "$2.prof" -o "$2.folded"
}

switches_of() { cat "/proc/$1"/task/*/status | awk '/ctxt_switches/ { n += $2 } END { print n }'; }

forked_workers_are_in_each_profile() {
  serve "$SCRIPTED_HOST" child pid worker first 50000 end
  fetch seconds=1 one
  expect_ms 'main.*burn_first' one.folded 200 1200
  "$CPUPROF" top one.prof --label "pid=$(printed worker)" --label process=scripted_host >table
  expect_match burn_first table
  fetch seconds=1 two &
  fetch 'seconds=2&hz=20' three
  wait $!
  expect_ms 'main.*burn_first' two.folded 200 1200
  expect_ms 'main.*burn_first' three.folded 400 2600
  fetch 'seconds=1&children=0' alone
  expect_ms burn_first alone.folded 0 0
  expect_failure 400 fetch children=2 bad
}

a_launchers_program_is_in_the_profile() {
  serve timeout 50 "$SCRIPTED_HOST" pid worker second 50000
  fetch seconds=1 one
  expect_ms 'main.*burn_second' one.folded 200 1200
}

an_idle_child_has_no_thread_and_is_never_woken() {
  serve "$SCRIPTED_HOST" child pid worker sleep 50000 end
  local worker before
  worker=$(printed worker)
  await grep -q '^State:.S' "/proc/$worker/status"
  before=$(switches_of "$worker")
  fetch seconds=1 one
  [[ $(switches_of "$worker") == "$before" ]] || fail "it was woken"
  expect_match '^Threads:\s+1$' "/proc/$worker/status"
}

run_tests forked_workers_are_in_each_profile a_launchers_program_is_in_the_profile \
  an_idle_child_has_no_thread_and_is_never_woken
