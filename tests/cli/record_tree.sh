#!/usr/bin/env bash
# cpuprof record as the one collector of a tree of processes.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

CPUPROF=$BUILDDIR/cpuprof
HOST=$SCRATCH/tree_host
export TMPDIR=$SCRATCH/tmp
chmod 755 "$SCRATCH"
mkdir -m 755 "$TMPDIR"
$CC -D_GNU_SOURCE -g -O1 -pthread -o "$HOST" "$SRCDIR/tests/cli/tree_host.c"

record() { timeout 120 "$CPUPROF" record "$@" >stdout 2>stderr; }
has_no_litter() { [[ -z $(ls -A "$TMPDIR") ]]; }
has_no_segment() { ! awk -v id="$1" '$2 == id { found = 1 } END { exit !found }' /proc/sysvipc/shm; }

# fold_process NAME: the stacks of that process in cpu.prof go to NAME.folded.
fold_process() { "$CPUPROF" convert cpu.prof --label "process=$1" -o "$1.folded"; }

a_process_has_no_thread_of_ours() {
  record --cpu --heap --block "$HOST" threads
  expect_match '^Threads:\s+2$' stdout
  expect_match '% +burn$' stderr
}

no_kind_of_death_loses_samples() {
  record -o cpu.folded sh -c '"$1" raw; "$0" first 100 kill 9; "$0" second 100 crash now; :' \
    "$SCRIPTED_HOST" "$HOST"
  expect_ms 'main;work' cpu.folded 75 125
  expect_ms 'main.*burn_first' cpu.folded 75 125
  expect_ms 'main.*burn_second' cpu.folded 75 125
}

a_killed_process_keeps_its_wall_time() {
  expect_status 137 record --wall -o wall.folded "$SCRIPTED_HOST" sleep 2000 kill 9
  expect_ms step_sleep wall.folded 1000 2500
}

a_deleted_program_keeps_its_names() {
  record -o cpu.folded sh -c 'cp "$0" gone && ./gone && rm gone' "$HOST"
  expect_ms 'main;work' cpu.folded 75 125
}

a_scribbler_spoils_little_and_the_profile_says_so() {
  local seed
  for seed in 1 2 77; do
    record --cpu --heap -o cpu.prof -o cpu.folded sh -c '"$0" first 100 sleep 700 >/dev/null
      "$0" await scribbled sleep 2600 second 100 &
      sleep 0.1; "$1" scribble "$2" && touch scribbled; wait' "$SCRIPTED_HOST" "$HOST" $seed
    rm scribbled
    expect_ms burn_first cpu.folded 75 125
    expect_ms burn_second cpu.folded 75 125
    expect_ms . cpu.folded 200 2000
    expect_match 'records are left out: a process wrote over' stderr
  done
}

a_stopped_process_stalls_nothing() {
  record -o cpu.folded sh -c '"$0" pid host first 100 kill 19 & "$0" second 300' "$SCRIPTED_HOST"
  kill -KILL "$(printed host)"
  expect_ms burn_first cpu.folded 75 125
  expect_ms burn_second cpu.folded 260 340
}

a_killed_command_harms_nothing_and_leaves_nothing() {
  mkdir -p 'a b/.libs'
  cp "$CPUPROF" 'a b'
  cp -L "$BUILDDIR/.libs/libcpuprof.so" 'a b/.libs'
  expect_status 137 timeout 120 'a b/cpuprof' record sh -c 'echo "${CPUPROFILE_CHANNEL%%:*}" >id
    kill -KILL $PPID; for i in 1 2 3; do "$0" first 100 || exit; done; touch ended' "$SCRIPTED_HOST" 2>stderr
  await test -e ended
  if grep -q preloaded stderr; then fail "the library went too soon: $(<stderr)"; fi
  await has_no_litter
  await has_no_segment "$(<id)"
}

the_memory_is_closed_to_other_users() {
  record sh -c 'awk -v id="${CPUPROFILE_CHANNEL%%:*}" "\$2 == id { print \$3 % 1000 }" /proc/sysvipc/shm'
  [[ $(<stdout) == 600 ]] || fail "its mode is: $(<stdout)"
}

constructors_and_destructors_of_libraries_count() {
  $CC -g -O1 -shared -fPIC -DAS_LIBRARY -o libslow.so "$SRCDIR/tests/cli/tree_host.c"
  $CC -D_GNU_SOURCE -g -O1 -pthread -o host "$SRCDIR/tests/cli/tree_host.c" \
    -Wl,--no-as-needed -L. -lslow -Wl,-rpath,"$PWD"
  record -o recorded.folded ./host
  preloaded CPUPROFILE=preloaded.folded CPUPROFILE_FREQUENCY=1000 ./host
  local file
  for file in recorded.folded preloaded.folded; do
    expect_ms warm_up $file 120 180
    expect_ms cool_down $file 120 180
  done
}

startup_goes_to_the_program_that_was_starting() {
  record "$SCRIPTED_HOST" first 200 exec "$HOST"
  fold_process tree_host
  expect_match '^\[startup\] [1-9]' tree_host.folded
  expect_ms startup tree_host.folded 0 60
  expect_ms 'main;work' tree_host.folded 75 125
  "$CPUPROF" convert cpu.prof -o all.folded
  expect_ms . all.folded 290 400
}

brief_processes_are_all_counted() {
  record sh -c 'for i in $(seq 300); do echo abc | sed s/a/b/; done'
  fold_process sed
  "$CPUPROF" convert cpu.prof -o all.folded
  awk '{ ns[FILENAME] += $NF } END { exit ns["sed.folded"] < 0.55 * ns["all.folded"] }' \
    sed.folded all.folded || fail "sed has too little: $(<stderr)"
}

a_fork_is_charged_to_fork_and_no_frame_is_ours() {
  record -o cpu.prof -o cpu.folded "$HOST" fork
  expect_ms 'fork_often;[_a-z]*fork(;[^;]*)? [0-9]+$' cpu.folded 150 1000
  if grep -E 'unlock_in_parent|unlock_after_fork|lifecycle|libcpuprof' cpu.folded; then
    fail "our own functions show"
  fi
  "$CPUPROF" top cpu.prof >table
  expect_match ' 0\.[0-9]*[1-9][0-9]* s in the profiler$' table
}

a_reason_that_two_processes_give_is_said_once() {
  record -o cpu.folded sh -c '"$0" deaf; "$0" deaf' "$HOST"
  [[ $(grep -c 'not sampled: thread "tree_host": it blocks SIGPROF' stderr) == 1 ]] || fail "$(<stderr)"
  expect_ms unsampled cpu.folded 900 1100
}

a_missed_thread_is_told_from_a_blocking_one_however_it_ends() {
  local end
  for end in return _exit exec term; do
    record -o cpu.folded sh -c '"$0" missed "$1"; :' "$HOST" $end
    if grep 'blocks SIGPROF' stderr; then fail "a false reason, with $end"; fi
    expect_match "not sampled: .* between the kernel's ticks" stderr
    record -o cpu.folded sh -c '"$0" deaf "$1"; :' "$HOST" $end
    expect_match 'not sampled: thread "tree_host": it blocks SIGPROF' stderr
  done
}

# build_go NAME LINE...: the lines pace themselves by used_ms, the process's CPU time, because a busy
# machine gives it only a part of the wall time.
build_go() {
  require go
  printf '%s\n' 'package main' 'import "C"' 'import "syscall"' "${@:2}" 'var sink int' \
    'func used_ms() int64 { var u syscall.Rusage; syscall.Getrusage(syscall.RUSAGE_SELF, &u)' \
    'return (u.Utime.Nano() + u.Stime.Nano()) / 1e6 }' >main.go
  GOCACHE=$PWD/cache CGO_ENABLED=1 go build -o "$1" main.go
}

a_short_go_program_is_sampled() {
  build_go short '//go:noinline' 'func hot() { for i := 0; i < 1000000; i++ { sink += i } }' \
    'func main() { for used_ms() < 500 { hot() } }'
  record -o cpu.folded ./short
  expect_ms '^runtime.goexit[.a-z0-9]*;runtime.main;main.main;main.hot' cpu.folded 400 600
}

gos_threads_are_sampled_though_they_often_sleep() {
  build_go napping 'import "time"' 'func nap(done chan int) { for used_ms() < 4000 {' \
    'for i := 0; i < 3000000; i++ { sink += i }; time.Sleep(time.Millisecond) }; done <- 1 }' \
    'func main() { done := make(chan int); go nap(done); go nap(done); <-done; <-done }'
  record -o cpu.folded ./napping
  awk '{ all += $NF } /main.nap/ { ns += $NF } END { exit ns < 0.6 * all || ns < 5e8 }' cpu.folded ||
    fail "$(<stderr)"
}

run_tests gos_threads_are_sampled_though_they_often_sleep \
  a_process_has_no_thread_of_ours no_kind_of_death_loses_samples \
  a_killed_process_keeps_its_wall_time a_deleted_program_keeps_its_names \
  a_scribbler_spoils_little_and_the_profile_says_so a_stopped_process_stalls_nothing \
  a_killed_command_harms_nothing_and_leaves_nothing the_memory_is_closed_to_other_users \
  constructors_and_destructors_of_libraries_count startup_goes_to_the_program_that_was_starting \
  brief_processes_are_all_counted a_fork_is_charged_to_fork_and_no_frame_is_ours \
  a_reason_that_two_processes_give_is_said_once a_short_go_program_is_sampled \
  a_missed_thread_is_told_from_a_blocking_one_however_it_ends
