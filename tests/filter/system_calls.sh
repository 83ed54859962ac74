#!/usr/bin/env bash
# The manual lists every system call that the library makes, and systemd's usual filter allows them.
# shellcheck source=tests/service/push_common.sh
source "$SRCDIR/tests/service/push_common.sh"

readonly LIBS=$BUILDDIR/.libs MANUAL=$SRCDIR/docs/system-calls.md

# calls_under HEADING: the names in the last column of that section's table.
calls_under() {
  awk -F'|' -v heading="## $1" '/^## / { inside = $0 == heading } inside && NF > 3 { print $(NF - 1) }' \
    "$MANUAL" | grep -oP '\x60\K[a-z0-9_]+(?=\x60)' | sort -u
}

mapfile -t LISTED < <(calls_under 'Calls that a filter must allow')
mapfile -t AVOIDED < <(calls_under 'Calls that are left out under a filter')
mapfile -t SYSTEM_SERVICE < <(grep -v '^#' "$SRCDIR/tests/filter/system_service.txt" | xargs -n 1)
((${#LISTED[@]} && ${#AVOIDED[@]})) || fail "no calls in $MANUAL"

# expect_among NAME...: each line of stdin is one of the names.
expect_among() {
  local others
  others=$(sort -u | comm -23 - <(printf '%s\n' "$@" | sort -u) | xargs)
  [[ -z $others ]] || fail "not among them: $others"
}

the_listed_calls_are_all_in_system_service() {
  printf '%s\n' "${LISTED[@]}" | expect_among "${SYSTEM_SERVICE[@]}"
  expect_failure 'not among them: mincore' expect_among "${SYSTEM_SERVICE[@]}" <<<mincore
}

every_call_that_the_source_names_is_listed() {
  grep -rhoE --exclude-dir=cli '\(SYS_[a-z0-9_]+' "$SRCDIR/src" | cut -c6- |
    expect_among "${LISTED[@]}" "${AVOIDED[@]}"
}

prepare() {
  require curl
  pkg-config --exists libseccomp || skip "libseccomp is not installed"
  $CC -o confine "$SRCDIR/tests/filter/confine.c" -lseccomp
  ./confine "${LISTED[@]}" -- true || if (($? == 77)); then skip "it needs seccomp"; else false; fi
  $CC -O2 -g -pthread -I"$SRCDIR/include" -I"$SRCDIR/tests" -o host \
    "$SRCDIR/tests/filter/everything_host.c" "$LIBRARY" -Wl,-rpath,"$LIBS"
}

# confined VARIABLE=VALUE... PROGRAM: only the listed calls are allowed, and one of the host's own.
confined() { timeout 120 ./confine "${LISTED[@]}" setuid -- env "$@"; }

end_case() { touch go && mock_stop && wait; }

# run_everything CURL-OPTION... -- VARIABLE=VALUE...: the first are for the host's endpoints.
run_everything() {
  local client=() route host
  while [[ $1 != -- ]]; do client+=("$1") && shift; done
  confined CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=1000 CPUPROFILE_HEAP=heap.prof \
    CPUPROFILE_BLOCK=block.prof CPUPROFILE_THREADCREATE=threads.prof CPUPROFILE_DIR=windows \
    CPUPROFILE_WINDOW=0.3 CPUPROFILE_KEEP_SECONDS=1 "${@:2}" ./host 2>stderr &
  host=$!
  wait_for eval "[[ -e ready ]] || ! kill -0 $host"
  for route in '' cmdline 'profile?seconds=1' heap 'threads?debug=2' symbol 'flame?kind=block'; do
    curl -sSf -o answer "${client[@]}" "http://localhost/debug/pprof/$route" || break
  done
  touch go
  wait $host || fail "status $?; 159 is SIGSYS, and strace -f shows the call: $(<stderr)"
  [[ ! -s stderr && $route == flame* ]] || fail "at /$route: $(<stderr)"
}

# expect_lines PROFILE: cpuprof-dwarf, which inherits the filter, has done its work.
expect_lines() { gzip -dc "$1" | grep -a everything_host.c >/dev/null || fail "$1 has no lines"; }

a_host_with_every_feature_needs_only_the_listed_calls() {
  prepare
  certificate_make mock 127.0.0.1
  mock_start --tls mock.pem mock.key
  run_everything --unix-socket socket -- CPUPROFILE_HTTP="unix:$PWD/socket" \
    LD_PRELOAD="$LIBS/libcpuprof-heap.so $LIBS/libcpuprof-block.so" \
    CPUPROFILE_PUSH="https://127.0.0.1:$PORT" CPUPROFILE_PUSH_CA_FILE=mock.pem
  expect_requests "total('cpu') > 1e9"
  expect_lines cpu.prof
  expect_lines heap.prof
}

so_does_one_with_the_other_choices() {
  local port
  prepare
  mock_start
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  echo a-token-for-this-test >token
  run_everything --connect-to "localhost:80:127.0.0.1:$port" --oauth2-bearer "$(<token)" -- \
    CPUPROFILE_HTTP="$port" CPUPROFILE_HTTP_TOKEN_FILE=token CPUPROFILESIGNAL=12 \
    LD_PRELOAD="$LIBS/libcpuprof-heap.so $LIBS/libcpuprof-block.so libjemalloc.so.2" \
    MALLOC_CONF=prof:true CPUPROFILE_PUSH="http://localhost:$PORT" CPUPROFILE_CLOCK=perf
  expect_requests "total('cpu') > 1e9"
  expect_lines cpu.prof.0
  gzip -dc cpu.prof.0 | grep -a 'seccomp filter would kill' >/dev/null || fail "no word of perf"
}

a_warning_reaches_a_file_and_a_socket() {
  prepare
  local command=(LD_PRELOAD="$LIBRARY" CPUPROFILE=/dev/full "$BUILDDIR/tests/live/scripted_host" first 50)
  confined "${command[@]}" 2>stderr
  expect_match '^cpuprof: .*No space' stderr
  python3 -c '
import socket, subprocess, sys
ours, theirs = socket.socketpair()
subprocess.run(sys.argv[1:], stderr=theirs, check=True, timeout=120)
theirs.close()
print(ours.recv(1000).decode())' ./confine "${LISTED[@]}" -- env "${command[@]}" >received
  expect_match '^cpuprof: .*No space' received
}

the_filter_kills_for_a_call_that_is_not_listed() {
  prepare
  local status=0
  confined sync || status=$?
  ((status == 159)) || fail "status $status"
}

a_recorded_tree_needs_only_the_listed_calls() {
  prepare
  timeout 120 "$BUILDDIR/cpuprof" record --cpu --heap --block -o all.folded \
    ./confine "${LISTED[@]}" -- "$BUILDDIR/tests/live/scripted_host" first 200 \
    child second 200 end 2>stderr || fail "status $?: $(<stderr)"
  expect_match burn_first all.folded
  expect_match burn_second all.folded
}

run_tests a_recorded_tree_needs_only_the_listed_calls \
  the_listed_calls_are_all_in_system_service every_call_that_the_source_names_is_listed \
  the_filter_kills_for_a_call_that_is_not_listed a_warning_reaches_a_file_and_a_socket \
  a_host_with_every_feature_needs_only_the_listed_calls so_does_one_with_the_other_choices
