#!/usr/bin/env bash
# CPUPROFILE_PUSH and cpuprof_push_start, against a mock that enforces Pyroscope's contract.
# shellcheck source=tests/service/push_common.sh
source "$SRCDIR/tests/service/push_common.sh"

readonly HOST=$SCRATCH/shop
"$CC" -O1 -pthread -I"$SRCDIR/include" "$SRCDIR/tests/service/push_host.c" -o "$HOST" \
  "$LIBRARY" -Wl,-rpath,"$BUILDDIR/.libs"

# pushing WINDOW STEP...: each burn takes 0.3 s of CPU.
pushing() { CPUPROFILE_PUSH=$URL CPUPROFILE_WINDOW=$1 timeout 60 "$HOST" "${@:2}" >out 2>err; }

expect_burns() { expect_requests "0.9 < total('cpu') / ($1 * 0.3e9) < 1.15"; }
expect_silence() { [[ ! -s err ]] || fail "$(<err)"; }
has_requests() { (($(wc -l <requests) >= $1)); }

expect_one_warning() {
  expect_match "^cpuprof: .*$1" err
  [[ $(wc -l <err) == 1 && $(<err) != *s3cret* ]] || fail "$(<err)"
}

parent_and_child_push_their_own_windows() {
  mock_start
  URL=http://me:s3cret@127.0.0.1:$PORT CPUPROFILE_PUSH_LABELS=zone=a pushing 0.1 label burn fork burn
  expect_silence
  expect_burns 3
  expect_requests 'len(taken) > 5 and all(r["name"] == "shop{zone=a}" for r in seen) and
    any("http_route" in r["keys"] for r in seen) and
    {tuple(r["functions"]) for r in seen} - {()} == {("burn_parent",), ("burn_child",)}'
  expect_requests '2 == len({r["process"] for r in seen}) == len({r["session"] for r in seen}) ==
    len({(r["process"], r["functions"][0]) for r in seen if r["functions"]})'
}

the_last_window_gets_through_tls_however_the_host_ends() {
  certificate_make mock 127.0.0.1
  mock_start --tls mock.pem mock.key
  local -x URL=https://127.0.0.1:$PORT CPUPROFILE_PUSH_CA_FILE=mock.pem
  local end
  for end in label exec term; do
    : >requests
    pushing 60 openssl burn "$end" || [[ $? == 143 && $end == term ]]
    expect_silence
    expect_burns 1
  done
  : >requests
  pushing 0.1 openssl burn burn thread-exit
  expect_silence
  expect_burns 2
}

windows_outlast_errors_and_a_restart() {
  mock_start --script 429 --then 500
  pushing 0.1 burn await &
  local host=$!
  wait_for has_requests 2
  mock_start --port "$PORT" --script drop
  wait_for grep -q '"200"' requests
  touch go
  wait "$host"
  expect_one_warning "cannot push to $URL"
  expect_burns 1
  expect_requests 'len({r["time_ns"] for r in taken}) == len(taken)'
}

refused_windows_are_reported_once_and_not_resent() {
  mock_start --then 422
  URL=http://me:s3cret@127.0.0.1:$PORT pushing 0.05 burn
  expect_one_warning 'answered 422'
  expect_requests 'len({r["time_ns"] for r in seen}) == len(seen) > 3'
}

a_passing_422_is_retried_even_at_exit() {
  mock_start --script 422/away 422/rate
  pushing 60 burn
  expect_silence
  expect_burns 1
  mock_start --then 422/away
  pushing 60 burn
  expect_one_warning 'could only find 0$'
}

windows_pass_one_that_is_never_taken() {
  mock_start --stuck
  pushing 0.1 burn await &
  local host=$!
  wait_for grep -q '"200"' requests
  mock_start --port "$PORT"
  touch go
  wait "$host"
  expect_one_warning 'push rate limit'
  expect_burns 1
}

the_last_window_passes_one_that_is_never_taken() {
  mock_start --stuck
  pushing 0.1 burn
  expect_one_warning 'push rate limit'
  expect_requests 'len(taken) > 1 and max(r["time_ns"] for r in taken) > seen[0]["time_ns"] + 0.15e9'
}

full_labels_and_blocking_are_taken() {
  mock_start
  timeout 60 env CPUPROFILE_PUSH="$URL" CPUPROFILE_PUSH_LABELS="$(seq -s , -f 'given%g=a' 20)" \
    CPUPROFILE_WINDOW=0.1 LD_PRELOAD="$BUILDDIR/.libs/libcpuprof-block.so" \
    "$HOST" labels block burn >out 2>err
  expect_one_warning "labels from 'c' on are not pushed"
  expect_burns 1
  expect_requests 'total("delay") > 0'
}

retry_after_holds_even_at_exit() {
  mock_start --then 429:100/rate
  pushing 0.05 burn burn
  expect_one_warning 'cannot push.*push rate limit'
  expect_requests 'len(seen) == 1'
}

# The host's output is written as its work ends, so the file's age is how long the exit took.
a_stalled_server_stops_neither_sampling_nor_exit() {
  mock_start --then stall
  # Several times as many windows with samples as the queue holds.
  CPUPROFILE_DIR=windows CPUPROFILE_FREQUENCY=1000 pushing 0.004 burn burn burn burn
  local exit_ms=$(($(date +%s%3N) - $(date -r out +%s%3N)))
  ((exit_ms < 4000)) || fail "exit took $exit_ms ms, as if it had waited for the request"
  expect_one_warning 'oldest windows are being dropped'
  local files=(windows/*)
  ((${#files[@]} > 64)) || fail "only ${#files[@]} windows"
}

a_dead_server_or_a_bad_url_gives_one_line() {
  mock_start
  mock_stop
  pushing 0.05 burn
  expect_one_warning 'cannot push'
  URL=me:s3cret@127.0.0.1:$PORT pushing 0.05 label
  expect_one_warning 'must begin with http'
}

the_api_starts_stops_and_owns_up_to_losses() {
  mock_start
  timeout 60 "$HOST" start burn stop burn start burn stop >out
  expect_burns 2
  expect_requests 'all(r["name"] == "api{a=b}" for r in seen)'
  mock_start --script 400
  timeout 60 "$HOST" start burn lose >out 2>err
  expect_one_warning 'answered 400'
}

run_tests parent_and_child_push_their_own_windows \
  the_last_window_gets_through_tls_however_the_host_ends windows_outlast_errors_and_a_restart \
  refused_windows_are_reported_once_and_not_resent retry_after_holds_even_at_exit \
  a_stalled_server_stops_neither_sampling_nor_exit a_dead_server_or_a_bad_url_gives_one_line \
  the_api_starts_stops_and_owns_up_to_losses a_passing_422_is_retried_even_at_exit \
  windows_pass_one_that_is_never_taken the_last_window_passes_one_that_is_never_taken \
  full_labels_and_blocking_are_taken
