#!/usr/bin/env bash
# cpuprof record -p, by each of its two ways.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
# shellcheck source=tests/truth/measure.sh
source "$SRCDIR/tests/truth/measure.sh"

readonly CPUPROF=$BUILDDIR/cpuprof HOST=$SCRATCH/attach_host
readonly NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
chmod 755 "$SCRATCH"
$CC -O2 -g -pthread -D_GNU_SOURCE -I"$SRCDIR/tests" -o "$HOST" "$SRCDIR/tests/cli/attach_host.c"

"$CPUPROF" doctor >doctor.txt || true
ways=()
if grep -q '^attaching .*with perf' doctor.txt; then ways+=(perf); fi
if grep -q '^attaching .*with ptrace' doctor.txt; then ways+=(ptrace); fi
((${#ways[@]})) || skip "no way of attaching is allowed here"

require_way() { [[ ${ways[*]} == *$1* ]] || skip "attaching with $1 is not allowed here"; }
use_way() { if [[ $1 == ptrace ]]; then export CPUPROFILE_CLOCK=timer; else unset CPUPROFILE_CLOCK; fi; }

end_case() { touch go stop; }

# start COMMAND...: it prints its pid and "ready". Sets `job` and `pid`.
start() {
  rm -f go stop stdout
  timeout 120 "$@" >stdout &
  job=$!
  await grep -qs ready stdout
  pid=$(printed pid)
}

finish() { touch go stop && wait "$job"; }
record() { timeout 120 "$CPUPROF" record -p "$pid" "$@" 2>stderr; }
state() { awk '$1 == "State:" { print $2 }' "/proc/$pid/status"; }
has_state() { [[ $(state) == ["$1"] ]]; }

# attach OPTION...: in the background, as `recorder`.
attach() {
  "$CPUPROF" record -p "$pid" --duration 100 "$@" 2>stderr &
  recorder=$!
  await_attachment $recorder
}

# expect_share PATTERN FOLDED-FILE PERCENT: at least that much.
expect_share() {
  awk -v pattern="$1" -v least="$3" '{ all += $NF } $0 ~ pattern { ns += $NF }
    END { exit all == 0 || ns < all * least / 100 }' "$2" || fail "'$1' has under $3%: $(cat "$2" stderr)"
}

covers_old_and_new_descendants_through_exec() {
  for way in "${ways[@]}"; do
    use_way "$way"
    start "$SCRIPTED_HOST" first 50 pid pid child print ready await go second 200 end \
      child third 200 end exec "$SCRIPTED_HOST" first 200
    attach -o cpu.folded -o cpu.prof
    finish
    wait $recorder
    for burner in first second third; do expect_ms "^_start;.*main;.*burn_$burner" cpu.folded 130 230; done
    expect_match "sampled from outside with $way" stderr
    expect_match "process $pid .* went on as another program" stderr
    expect_match 'the process ended after' stderr
    "$CPUPROF" top --label "pid=$pid" --label process=scripted_host cpu.prof >table
    expect_match "^clock: $way" table
    expect_match burn_first table
    if grep -E 'burn_(second|third)' table; then fail "a child has its parent's label"; fi
  done
}

gives_an_ordinary_user_true_shares() {
  local error
  ((EUID != 0)) || (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "perf is only for root here"
  require_way ptrace
  for way in "${ways[@]}"; do
    use_way "$way"
    for scenario in threads kernel; do
      error=$(attached_error $scenario 1.2) || fail "$(cat recorded.txt)"
      if exceeds "$error" 25; then fail "$scenario is $error% wrong with $way: $(cat truth.folded)"; fi
      if grep -F '[kernel]' truth.folded | grep -vE '^\[kernel|;part_b;|clock_gettime;|pthread|clone|;_dl_' |
        awk '$NF > 2e7' | grep .; then fail "time in the kernel has false callers"; fi
    done
  done
}

new_threads_count_once() {
  require_way perf
  start "$HOST" churn
  local before=$EPOCHREALTIME
  record --duration 0.5 -o cpu.folded
  expect_ms burn_briefly cpu.folded 50 "$(awk -v s="$before" -v e="$EPOCHREALTIME" 'BEGIN { printf "%d", (e - s) * 1000 }')"
  expect_share 'burn_briefly' cpu.folded 85
  finish
}

signals_waits_and_the_status_are_the_targets_own() {
  for way in "${ways[@]}"; do
    use_way "$way"
    start "$HOST" waits
    record --duration 1 -o cpu.folded
    expect_share 'main' cpu.folded 50
    expect_status 7 finish
    expect_match '^missing 0$' stdout
    [[ $way == ptrace && $(uname -m) != x86_64 ]] || expect_match '^interrupted 0$' stdout
  done
}

job_control_is_the_targets_own() {
  for way in "${ways[@]}"; do
    use_way "$way"
    start "$HOST" threads 0
    attach
    for _ in $(seq 10); do
      kill -STOP "$pid"
      await has_state T
      sleep 0.02
      has_state Tt || fail "it did not stay stopped"
      kill -CONT "$pid"
      await has_state R
    done
    kill -STOP "$pid"
    kill -TERM $recorder
    wait $recorder
    await has_state T
    kill -CONT "$pid"
    finish
  done
}

a_killed_command_leaves_the_target_running() {
  require_way ptrace
  use_way ptrace
  start "$HOST" waits
  for _ in $(seq 25); do
    attach
    # With luck, at the very moment of a stop.
    for ((tries = 0; tries < 300; tries++)); do
      read -r _ _ letter _ <"/proc/$pid/stat"
      [[ $letter != t ]] || break
    done
    kill -KILL $recorder
    wait $recorder 2>/dev/null || true
    has_state RS || fail "it is in the state $(state)"
  done
  expect_status 7 finish
  expect_match '^missing 0$' stdout
}

the_wall_clock_sees_waits_under_frame_pointers() {
  require_way ptrace
  start "$HOST" naps
  record --wall --duration 0.8 -o wall.folded -o wall.prof
  expect_share '^(__)?clone3?;.*nap_outer;nap_inner;.*sleep' wall.folded 40
  expect_share '^_start;.*burn' wall.folded 40
  expect_ms . wall.folded 1200 2000
  "$CPUPROF" top --label state=waiting wall.prof >table
  expect_match 'sleep' table
  finish
}

a_process_whose_first_thread_has_ended_is_sampled() {
  for way in "${ways[@]}"; do
    use_way "$way"
    start "$HOST" orphan
    await has_state Z
    record --duration 0.3 -o cpu.folded
    expect_share 'start_thread;burn_on;burn' cpu.folded 70
    finish
  done
}

says_that_stacks_were_cut_and_how_to_get_them() {
  require_way perf
  start "$HOST" deep
  record --duration 0.2 -o cpu.folded
  expect_share '^\[truncated\];descend' cpu.folded 80
  expect_match 'stacks were longer than .* --stack-copy' stderr
  record --duration 0.2 --stack-copy 60 -o cpu.folded
  expect_share '^_start;.*descend' cpu.folded 80
  finish
}

says_what_was_lost() {
  require_way perf
  start "$HOST" deep
  attach -F 4000 -o cpu.folded
  kill -STOP $recorder
  await awk -v enough=$(($(cut -d' ' -f1 "/proc/$pid/schedstat") + 400000000)) '{ exit $1 < enough }' "/proc/$pid/schedstat"
  kill -CONT $recorder
  sleep 0.2
  kill -INT $recorder
  wait $recorder
  expect_match 'rings of .* were full' stderr
  expect_ms '^\[lost\]' cpu.folded 200 5000
  finish
}

too_few_descriptors_lead_to_ptrace() {
  require_way perf
  require_way ptrace
  start "$HOST" threads 300
  (ulimit -n 200 && record --duration 0.5 -o cpu.folded)
  expect_match 'with ptrace.*ulimit -n' stderr
  expect_share '^_start;.*burn' cpu.folded 70
  (ulimit -S -n 200 && record --duration 0.2)
  (($(ulimit -H -n) < 1024 * $(nproc --all))) || expect_match 'outside with perf' stderr
  finish
}

a_container_and_a_deleted_program_get_their_names() {
  unshare -mpf true || skip "no namespace can be made"
  mkdir inside
  $CC -O2 -g -pthread -D_GNU_SOURCE -I"$SRCDIR/tests" -Wl,--build-id=none -o anonymous \
    "$SRCDIR/tests/cli/attach_host.c"
  cp "$SCRIPTED_HOST" inside/app # another program, at the same path outside
  for way in "${ways[@]}"; do
    use_way "$way"
    start unshare -mpf sh -c 'mount -t tmpfs none inside && cp anonymous inside/app && inside/app threads 0; :'
    pid=$job
    record --duration 0.3 -o cpu.folded -o cpu.prof
    expect_share 'main;descend;burn_on;burn' cpu.folded 70
    finish
    cp "$HOST" doomed
    start ./doomed threads 0
    rm doomed
    record --duration 0.3 -o cpu.folded
    expect_share 'main;descend;burn_on;burn' cpu.folded 70
    finish
  done
}

kernel_stacks_stand_under_the_users() {
  grep -q '^kernel stacks *allowed' "$SCRATCH/doctor.txt" || skip "the kernel may not be sampled"
  start sh -c 'echo pid $$; echo ready; exec "$0" kernel 0.6' "$TRUTH"
  record -o cpu.folded
  expect_share '^_start;.*part_b;read_zeros;[^;]*read;.*vfs_read' cpu.folded 20
  finish
}

ctrl_c_ends_it_and_a_terminal_shows_progress() {
  require python3
  start "$HOST" threads 0
  TERM=xterm timeout 120 python3 "$SRCDIR/tests/cli/on_terminal.py" --after 'recording: 1 s' \
    "$CPUPROF" record -p "$pid" -o cpu.folded >stderr
  expect_match 'recording: 1 s, [1-9][0-9]* samples, 1 process' stderr
  expect_share burn cpu.folded 80
  finish
}

a_delay_leaves_the_beginning_out() {
  start "$SCRIPTED_HOST" pid pid print ready first 50 await go second 100
  "$CPUPROF" record -p "$pid" --delay 1s --duration 100 -o cpu.folded 2>stderr &
  sleep 2
  finish
  wait $!
  if grep burn_first cpu.folded; then fail "it began too soon"; fi
  expect_ms burn_second cpu.folded 70 125
}

names_what_is_wrong_with_a_pid() {
  for text in abc 0 -5 '1,x' ''; do pid=$text expect_status 2 record; done
  pid=1 expect_status 2 record sleep 1
  pid=1 expect_status 2 record --heap
  pid=1 expect_status 2 record --duration 0
  pid=4194305 expect_status 1 record
  expect_match 'there is no process 4194305' stderr
  if grep -qs kthreadd /proc/2/comm; then
    pid=2 expect_status 1 record
    expect_match 'is a kernel thread' stderr
  fi
  start sh -c '"$0" await go & echo pid $!; exec "$0" print ready await stop' "$SCRIPTED_HOST"
  touch go
  await has_state Z
  expect_status 1 record
  expect_match 'has already ended' stderr
  finish
  [[ ! -e cpu.prof ]] || fail "a profile was written"
}

another_users_process_needs_sudo() {
  require_root
  start "$HOST" threads 0
  cp "$CPUPROF" .
  expect_status 1 "${NOBODY[@]}" ./cpuprof record -p "$pid" 2>stderr
  expect_match 'belongs to user 0: .* sudo' stderr
  finish
}

a_traced_process_is_left_to_its_tracer() {
  require strace
  require_way ptrace
  start strace -o /dev/null -e trace=none "$HOST" threads 0
  CPUPROFILE_CLOCK=timer expect_status 1 record
  expect_match 'is already traced by process [0-9]+' stderr
  if [[ ${ways[0]} == perf ]]; then
    record --duration 0.2 -o cpu.folded
    expect_match 'is traced by process' stderr
    expect_share burn cpu.folded 50
  fi
  finish
}

a_filter_decides_the_way_and_doctor_agrees() {
  require_way ptrace
  $CC -o no_perf "$SRCDIR/tests/cli/filtered.c"
  $CC -o neither -DOTHER_CALL=SYS_ptrace "$SRCDIR/tests/cli/filtered.c"
  ./no_perf true || skip "no seccomp filter can be installed"
  start "$HOST" threads 0
  ./no_perf "$CPUPROF" doctor >doctor.txt
  expect_match '^attaching +with ptrace$' doctor.txt
  timeout 120 ./no_perf "$CPUPROF" record -p "$pid" --duration 0.2 2>stderr
  expect_match 'with ptrace.*a seccomp filter' stderr
  ./neither "$CPUPROF" doctor >doctor.txt
  expect_match 'This would help: run cpuprof outside the filter' doctor.txt
  expect_status 1 timeout 120 ./neither "$CPUPROF" record -p "$pid" 2>stderr
  expect_match 'This would help: run cpuprof outside the filter' stderr
  finish
}

run_tests covers_old_and_new_descendants_through_exec gives_an_ordinary_user_true_shares \
  new_threads_count_once signals_waits_and_the_status_are_the_targets_own \
  job_control_is_the_targets_own a_killed_command_leaves_the_target_running \
  the_wall_clock_sees_waits_under_frame_pointers a_process_whose_first_thread_has_ended_is_sampled \
  says_that_stacks_were_cut_and_how_to_get_them says_what_was_lost too_few_descriptors_lead_to_ptrace \
  a_container_and_a_deleted_program_get_their_names kernel_stacks_stand_under_the_users \
  ctrl_c_ends_it_and_a_terminal_shows_progress a_delay_leaves_the_beginning_out \
  names_what_is_wrong_with_a_pid another_users_process_needs_sudo a_traced_process_is_left_to_its_tracer \
  a_filter_decides_the_way_and_doctor_agrees
