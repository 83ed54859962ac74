#!/usr/bin/env bash
# Continuous profiles: what the library writes, what it deletes, and how the command reads them.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly HOST=$SCRATCH/host
$CC -O1 -g -pthread -I"$SRCDIR/include" -o "$HOST" "$SRCDIR/tests/service/windows_host.c" \
  "$LIBRARY" -Wl,-rpath,"${LIBRARY%/*}"

cpuprof() { "$BUILDDIR/cpuprof" "$@"; }
total() { cpuprof top --json "$@" | sed -n '1s/.*"total": \([0-9]*\), "functions".*/\1/p'; }
self() { cpuprof top --json "${@:2}" | grep -F "\"$1\"" | grep -oP '"self": \K\d+' || echo 0; }
count() { find w -name "$1" | wc -l; }

# within VALUE LEAST MOST
within() { (($1 >= $2 && $1 <= $3)) || fail "$1 is not from $2 to $3"; }
expect_ms() { within $(($(total w) / 1000000)) "$1" $(($1 + 60)); }

a_thousand_windows_sum_to_the_cpu_time_in_flat_memory() {
  CPUPROFILE_DIR=w CPUPROFILE_WINDOW=0.003 "$HOST" pair=500 print pair=3000 print >out
  local memory_kb cpu_ns
  mapfile -t memory_kb < <(sed -n 's/^memory_kb //p' out)
  cpu_ns=$(sed -n '$s/^cpu_ns //p' out)
  echo "$(count '*.zst') windows: $(total w) of $cpu_ns ns, $(self '[unsampled]' w) unsampled;" \
    "${memory_kb[*]} kB"
  within "$(count '*.cpu.pb.zst')" 1000 1000000
  within "$(total w)" $((cpu_ns * 98 / 100)) $((cpu_ns * 102 / 100))
  within "$(self '[unsampled]' w)" 0 $((cpu_ns * 2 / 100))
  within $((memory_kb[1] - memory_kb[0])) -1024 1024
}

the_last_window_is_written_however_the_process_ends() {
  for end in chdir exec term; do
    rm -rf w
    CPUPROFILE_DIR=w "$HOST" burn=100 $end || [[ $end == term ]]
    within "$(count '*-last.cpu.pb.zst')" 1 1
    expect_ms 90
  done
}

a_child_writes_its_own_windows() {
  CPUPROFILE_DIR=w CPUPROFILE_WINDOW=0.05 "$HOST" burn=120 fork burn=100
  within "$(count '*-last.cpu.pb.zst')" 2 2
  expect_ms 305
}

the_api_starts_and_stops_them() {
  "$HOST" refusals burn=100 start=30 burn=100 stop burn=100 start=0 burn=100
  expect_ms 185
}

allocations_add_up_but_memory_in_use_does_not() {
  for _ in first restarted; do
    LD_PRELOAD=$BUILDDIR/.libs/libcpuprof-heap.so CPUPROFILE_HEAP_RATE=1 CPUPROFILE_DIR=w \
      CPUPROFILE_WINDOW=0.02 "$HOST" keep burn=60 keep burn=60 keep burn=60
  done
  within "$(count '*.heap.pb.zst')" 6 1000
  within "$(self keep_megabyte --type alloc_space w)" 6000000 6000000
  within "$(self keep_megabyte --type inuse_space w)" 3000000 3000000
  within "$(self keep_megabyte --type peak_space w)" 3000000 3000000
  within "$(self keep_megabyte w/*.heap.pb.zst)" 3000000 3000000
  cpuprof top --json w | grep '"type": "cpu"'
}

the_command_adds_lines() {
  CPUPROFILE_DIR=w "$HOST" burn=100
  cpuprof list burn w >out
  expect_match 'volatile int' out
}

retention_by_age_deletes_only_our_own_files() {
  local old=20010203T040506.000000000Z-60000ms
  mkdir -p w "w/$old-1-00000001.cpu.pb.zst"
  touch target w/notes "w/$old-1-00000002.cpu.pb.zst.saved" "w/$old-"{1..700}-0000000a.cpu.pb.zst
  ln -s ../target "w/$old-1-00000003.cpu.pb.zst"
  CPUPROFILE_DIR=w CPUPROFILE_WINDOW=0.02 CPUPROFILE_KEEP_SECONDS=0 "$HOST" burn=100
  within "$(count "$old*")" 703 703
  CPUPROFILE_DIR=w CPUPROFILE_WINDOW=0.02 "$HOST" burn=300
  within "$(count "$old*")" 3 3
  [[ -e target && -e w/notes ]]
}

retention_by_size_deletes_the_oldest_of_many() {
  mkdir w
  seq -f 'w/20010203T040506.%09.0fZ-1ms-1-0000000a.cpu.pb.zst' 9000 | xargs truncate -s 4096
  CPUPROFILE_DIR=w CPUPROFILE_WINDOW=0.1 CPUPROFILE_KEEP_SECONDS=0 CPUPROFILE_KEEP_MB=1 \
    "$HOST" burn=1500
  local left
  left=$(count '2001*')
  within "$left" 100 256
  [[ $(find w -type f | sort | sed -n 1p) == w/20010203T040506.00000$((9001 - left))Z* ]]
}

# A limit on file size fails each write as a full disk does, and needs no privilege.
failing_writes_are_reported_once_and_survived() {
  CPUPROFILE_DIR=w CPUPROFILE_WINDOW=0.02 "$HOST" limit=0 burn=300 limit=-1 burn=100 2>&1 | cat >err
  within "$(wc -l <err)" 1 1
  expect_match '^cpuprof: cannot write .*windows are dropped' err
  within "$(count '.*')" 0 0
  expect_ms 90
}

bad_variables_get_a_line_each() {
  CPUPROFILE_DIR=/dev/null/w CPUPROFILE_WINDOW=1e3 "$HOST" burn=20 2>err
  within "$(wc -l <err)" 2 2
  expect_match 'CPUPROFILE_WINDOW=1e3 is not' err
  expect_match 'cannot create the folder /dev/null/w' err
}

# expect_windows COUNT OPTION...
expect_windows() { within "$(total w "${@:2}")" $(($1 * one_ns)) $(($1 * one_ns)); }

times_choose_among_the_windows() {
  local fixture=("$SRCDIR"/tests/fixtures/windows/*.cpu.pb.zst) one_ns start
  one_ns=$(total "$SRCDIR/tests/fixtures/windows")
  within "$one_ns" 90000000 160000000
  mkdir w
  for start in 20240228T235930 20240229T120000 20240301T000000 \
    "$(date -u -d '1 hour ago' +%Y%m%dT%H%M%S)"; do
    cp "${fixture[0]}" "w/$start.000000000Z-60000ms-7-0000000a.cpu.pb.zst"
  done
  export TZ=UTC
  expect_windows 4
  expect_windows 2 --since 2024-02-29 --until 2024-03-01
  expect_windows 1 --since '2024-02-29 00:01' --until 1709251200
  expect_windows 2 --until 2024-02-29T14:00:30+02:00
  expect_windows 1 --until 2024-02-29T12:00:00Z
  TZ=XXX-3 expect_windows 1 --until 2024-02-29T14:00
  expect_windows 1 --since 1h30m
  expect_windows 3 --until '2d ago'
  expect_failure 'no window falls' cpuprof top w --since 10m
  expect_failure 'takes a time' cpuprof top w --since 2023-02-30
  expect_failure 'later than' cpuprof top w --since 1m --until 2m
  expect_failure 'no heap windows' cpuprof top w --type inuse_space
  expect_failure 'is not one' cpuprof top "$SRCDIR/tests/fixtures/cpu.prof" --since 1m
}

run_tests the_last_window_is_written_however_the_process_ends a_child_writes_its_own_windows \
  the_api_starts_and_stops_them allocations_add_up_but_memory_in_use_does_not \
  the_command_adds_lines retention_by_age_deletes_only_our_own_files \
  retention_by_size_deletes_the_oldest_of_many failing_writes_are_reported_once_and_survived \
  bad_variables_get_a_line_each times_choose_among_the_windows \
  a_thousand_windows_sum_to_the_cpu_time_in_flat_memory
