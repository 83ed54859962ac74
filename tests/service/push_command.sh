#!/usr/bin/env bash
# cpuprof push, against a mock that enforces Pyroscope's contract.
# shellcheck source=tests/service/push_common.sh
source "$SRCDIR/tests/service/push_common.sh"

echo 'main;work 7' >"$SCRATCH/small.folded"
push() { "$BUILDDIR/cpuprof" push --url "$URL" --service shop "$@"; }
push_small() { push --now "$@" "$SCRATCH/small.folded"; }

names_tenant_and_credentials_arrive() {
  mock_start
  echo s3cret >token
  echo 'me:s3cret:%41' >basic
  push_small --labels 'zone=a b&c%+é,app.tier=2' --tenant team-1 --token-file token
  push_small --basic-file basic
  push_small --url "http://me:s3cret%3A%2541@127.0.0.1:$PORT/ingest" >out
  expect_match "^Pushed 1 profile to $URL\$" out
  expect_requests 'total("samples") == 21 and seen[0]["tenant"] == "team-1" and
    seen[0]["name"] == "shop{zone=a b&c%+\u00e9,app.tier=2}" and seen[1]["tenant"] is None and
    [r["authorization"] for r in seen] == ["Bearer s3cret"] + 2 * ["Basic bWU6czNjcmV0OiU0MQ=="]'
}

# refused PATTERN OPTION...
refused() {
  expect_failure "$1" push_small "${@:2}"
  if grep s3cret "$SCRATCH/failure.out"; then fail "a secret is shown"; fi
}

bad_settings_send_nothing() {
  mock_start
  printf 's3cret\r\nX-More: 1\n' >token
  expect_failure 'name the server' "$BUILDDIR/cpuprof" push --service shop token
  refused 'must begin with http' --url "ftp://me:s3cret@127.0.0.1:$PORT"
  refused 'percent-encoded' --url "$URL/s3cret@127.0.0.1:$PORT"
  refused 'no query' --url "$URL?token=s3cret"
  refused 'badly encoded' --url "http://me:s3cret%0a@127.0.0.1:$PORT"
  refused 'in one way' --url "http://me:s3cret@127.0.0.1:$PORT" --token-file token
  refused 'on one line' --token-file token
  refused 'on one line' --basic-file token
  refused 'No such file' --token-file s3cret
  refused 'CA file' --ca-file missing
  refused 'tenant' --tenant $'a\r\nX-More: 1'
  refused 'service name' --service 'a{b=c}'
  refused 'a name has' --labels 'a-b=c'
  refused 'reserved' --labels '__name__=c'
  refused 'twice' --labels 'a=b,a=c'
  refused 'needs a value' --labels 'a=b}'
  refused 'needs a value' --labels $'a=\xff'
  expect_failure 'has no date' push "$SCRATCH/small.folded"
  expect_requests 'not seen'
}

refusals_and_redirects_are_final() {
  mock_start --script 400 413 422 401 307
  echo s3cret >token
  local status
  for status in 400 413 422 401 307; do refused "answered $status" --token-file token; done
  expect_requests 'len(seen) == 5'
}

a_422_is_retried_if_its_cause_is_passing() {
  mock_start --script 422/away 200 422/rate 200 422/labels
  push_small
  push_small
  refused "422: it refuses the profile. It says: pushing .*x \.\.\. x*\"}' has 31 label names; limit 30\$"
  expect_requests 'len(seen) == 5 and total("samples") == 14'
}

the_reason_is_shown_as_text_without_credentials() {
  mock_start --script 422/away 400/escaped 400/raw 404/page --then 401
  refused 'cannot take the profile now. It says: .* could only find 0$' --retries 0
  refused 'It says: a\?\[2Jb c <d>$'
  refused 'It says: a\?]0;b\?\?c\?d\?e\?f é$'
  refused 'check the URL$'
  echo s3cret-0123456789 >token
  refused 'Authorization: Bearer \*{17} ' --token-file token
  refused 'Authorization: Basic \*{14}== ' --url "http://you:s3cret@127.0.0.1:$PORT"
}

a_part_that_is_never_taken_holds_up_no_other() {
  mock_start --burst 100000
  awk 'BEGIN { printf "main;f%01500000d 2\n", 0; print "main;g 3" }' >mixed
  expect_failure 'rate limit.*1 of its 2 parts' push_small --retries 0 mixed
  expect_requests 'replies == ["429/rate", "200", "200"] and total("samples") == 10'
  mock_start --then 429/rate
  : >requests
  expect_failure 'then gave up' push_small --retries 0 "$SCRATCH/small.folded" "$SCRATCH/small.folded"
  expect_requests 'len(seen) == 2'
}

passing_failures_are_retried_ever_later() {
  mock_start --script 429:1 500 stall
  push_small --timeout 1
  expect_requests 'replies == ["429:1", "500", "stall", "200"] and total("samples") == 7 and
    all(b["at"] - a["at"] >= least for a, b, least in zip(seen, seen[1:], (1, 0.5, 1.5)))'
}

retries_end() {
  mock_start --script 503 503 429:3600
  refused 'answered 503' --retries 1
  refused 'answered 429'
  expect_requests 'len(seen) == 3'
}

large_profiles_are_split_and_keep_their_totals() {
  mock_start
  awk 'BEGIN { for (i = 0; i < 33000; i++) print "main;a" i % 200 ";b" int(i / 200), 3 }' >many
  push --now many
  expect_requests 'len(taken) == len({r["time_ns"] for r in taken}) == 3 and total("samples") == 99000'
  : >requests
  awk 'BEGIN { for (i = 0; i < 3000; i++) printf "main;f%02000d 2\n", i }' >wide
  push --now wide
  expect_requests 'len(taken) == 8 and total("samples") == 6000'
  : >requests
  awk 'BEGIN { for (i = 0; i < 1500; i++) printf "f%d;", i; print "bad\377name 5" }' >deep
  push --now deep
  expect_requests 'taken[0]["depth"] == 1000 and total("samples") == 5'
}

# push_made NAME OPTION...: pushes that profile of push_profiles.py, to an empty log.
push_made() {
  : >requests
  python3 "$SRCDIR/tests/service/push_profiles.py" "$1" >made
  push --now "${@:2}" made 2>err
}

nothing_makes_a_part_too_large() {
  mock_start
  awk 'BEGIN { for (i = 0; i < 40; i++) printf "f%060000d;", i; print "leaf 5"; print "g 2" }' >huge
  push --now huge 2>err
  expect_match 'a stack is pushed truncated' err
  expect_requests 'total("samples") == 7 and max(r["depth"] for r in taken) == 20'
  local name
  for name in plugins comments; do
    push_made $name
    expect_requests 'len(taken) == 1 and total("samples") == 5'
  done
}

labels_stay_within_the_limits() {
  mock_start
  push_made crowded --labels "$(seq -s , -f 'given%g=a' 20)"
  expect_match "labels from 'k02' on are not pushed: .* room for 3 " err
  expect_requests 'taken[0]["keys"] == ["k00", "k01", "thread"] and total("samples") == 5'
  push_made crowded
  expect_requests 'len(taken[0]["keys"]) == 23'
  push_made clashing --labels zone=a
  expect_match "a second label named 'a_b'" err
  expect_requests 'taken[0]["keys"] == ["a.b", "exported___name__", "exported_cpuprof_process",
    "exported_service.name", "exported_zone"]'
  push_made long
  expect_match 'labels are pushed shortened' err
  expect_requests 'taken[0]["keys"] == [1024 * "k", "value"]'
  push_made numbers --labels "pyroscope_spy=a,b.c=d,b_c=e,$(printf 'f%01024d' 0)=g"
  expect_requests 'total("samples") == 10 and
    seen[0]["name"] == "shop{exported_pyroscope_spy=a,b.c=d,exported_b_c=e,f%s=g}" % (1023 * "0")'
}

certificates_are_verified() {
  certificate_make right 127.0.0.1
  certificate_make other 127.0.0.2
  mock_start --tls other.pem other.key
  refused certificate --url "https://127.0.0.1:$PORT" --ca-file other.pem
  mock_start --tls right.pem right.key
  refused certificate --url "https://127.0.0.1:$PORT"
  push_small --url "https://127.0.0.1:$PORT" --ca-file right.pem
  expect_requests 'replies == ["200"]'
}

# The mock is named as the proxy too, and would refuse a request in a proxy's form.
loopback_ignores_proxies() {
  mock_start
  http_proxy=$URL ALL_PROXY=$URL push_small
  expect_requests 'replies == ["200"]'
}

a_folder_gives_its_recent_windows() {
  mock_start
  CPUPROFILE_DIR=windows CPUPROFILE_WINDOW=0.05 LD_PRELOAD=$LIBRARY timeout --foreground 60 \
    python3 -c 'import time
while time.process_time() < 0.3: pass'
  local files=(windows/*.cpu.*)
  cp "${files[0]}" "windows/2001${files[0]#windows/????}"
  # The mock would take this one for a duplicate, unless it is dated a millisecond later.
  cp "${files[1]}" "${files[1]/.cpu./-last.cpu.}"
  echo other >windows/notes
  push windows 2>err
  expect_match "last hour's: 1$" err
  expect_requests 'len(taken) > 2 and total("cpu") > 0.2e9'
}

# window AGE KIND FILE: copies FILE into the folder `windows`, as a window of AGE minutes ago.
window() {
  mkdir -p windows
  cp "$3" "windows/$(date -u -d "$1 minutes ago" +%Y%m%dT%H%M%S).000000000Z-1000ms-1-0000000a.$2.pb.zst"
}

windows_that_the_options_leave_out_are_no_errors() {
  mock_start
  local age
  for age in 50 30 10; do window $age cpu "$SRCDIR/tests/fixtures/cpu.zst"; done
  window 30 heap "$SRCDIR/tests/fixtures/heap.prof"
  {
    push --now --since 20m windows
    push --now --until 40m windows
    push --now --since 40m --until 20m --type cpu windows
    push --now --since 20m windows/*
  } >out 2>err
  [[ ! -s err ]] || fail "stderr has: $(cat err)"
  [[ $(grep -c '^Pushed 1 profile ' out) == 4 ]] || fail "it says: $(cat out)"
  expect_failure 'no window to push among' push --now --since 1m windows
  local status=0
  push --now --since soon windows 2>err || status=$?
  [[ $status == 2 && $(grep -c 'takes a time' err) == 1 ]] || fail "status $status: $(cat err)"
  expect_requests 'len(seen) == 4'
}

windows_of_one_moment_keep_their_processes() {
  mock_start
  mkdir windows
  local process
  for process in 7-0000000a 7-0000000b 8-0000000a; do
    cp "$SCRATCH/small.folded" "windows/20240131T235900.000000000Z-1000ms-$process.cpu.pb.zst"
  done
  push --now windows
  push_small --labels cpuprof_process=all
  expect_requests '[r["process"] for r in taken] == ["7-0000000a", "7-0000000b", "8-0000000a", "all"]
    and len({r["session"] for r in taken}) == 4'
}

run_tests names_tenant_and_credentials_arrive bad_settings_send_nothing \
  refusals_and_redirects_are_final passing_failures_are_retried_ever_later retries_end \
  large_profiles_are_split_and_keep_their_totals certificates_are_verified \
  loopback_ignores_proxies a_folder_gives_its_recent_windows \
  windows_that_the_options_leave_out_are_no_errors a_422_is_retried_if_its_cause_is_passing \
  the_reason_is_shown_as_text_without_credentials a_part_that_is_never_taken_holds_up_no_other \
  nothing_makes_a_part_too_large labels_stay_within_the_limits \
  windows_of_one_moment_keep_their_processes
