#!/usr/bin/env bash
# The profile outlives every way in which a process can end.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require go zstd

# expect_kept STATUS STEP...
expect_kept() {
  expect_status "$1" scripted out.folded first 150 "${@:2}"
  expect_silence
  expect_files out.folded
  expect_only out.folded first 150
  rm out.folded
}

a_raw_exit_keeps_the_samples_and_the_status() {
  expect_kept 7 _exit 7
  expect_kept 8 _Exit 8
}

a_fatal_signal_keeps_the_samples_and_the_status() {
  expect_kept 143 kill 15 sleep 60000
  expect_kept 130 kill 2 sleep 60000
}

an_exec_of_an_unprofiled_program_keeps_the_samples() {
  expect_status 5 scripted out.folded first 150 exec /usr/bin/env -i "$SCRIPTED_HOST" third 50 exit 5
  expect_only out.folded first 150
}

a_failed_exec_leaves_the_profile_running() {
  scripted out.folded first 100 failed-exec /no/such/program first 100
  expect_silence
  expect_files out.folded
  expect_only out.folded first 200
}

# as_folded FILE: a line for each function, with its own nanoseconds. The file must be whole.
as_folded() {
  case $1 in
  *.folded) cat "$1" && return ;;
  *.zst) zstd -qdc "$1" >"$SCRATCH/plain.pb" ;;
  *) gzip -dc "$1" >"$SCRATCH/plain.pb" ;;
  esac
  pprof -top -nodefraction=0 -unit=ns "$SCRATCH/plain.pb" | awk '$1 ~ /ns$/ { print $NF, $1 + 0 }'
}

# expect_checkpoint STATUS FILE STEP...: a process cannot burn more than a second in a second.
expect_checkpoint() {
  mkdir "$1-$2" && cd "$1-$2"
  expect_status "$1" scripted "$2" first 200 sleep 800 second 1300 "${@:3}"
  expect_files "$2"
  as_folded "$2" >folded
  expect_ms burn_first folded 165 235
  expect_ms burn_second folded 280 1385
}

a_kill_or_a_crash_loses_at_most_the_last_second() {
  local file runs=() run
  for file in out.prof out.zst out.folded; do
    (SCRATCH=$(mktemp -d -p "$SCRATCH") expect_checkpoint 137 $file kill 9) &
    runs+=($!)
    (SCRATCH=$(mktemp -d -p "$SCRATCH") expect_checkpoint 139 $file crash now) &
    runs+=($!)
  done
  for run in "${runs[@]}"; do wait "$run"; done
}

a_process_killed_while_idle_loses_nothing() {
  expect_status 137 scripted out.folded first 150 sleep 1500 kill 9
  expect_only out.folded first 150
}

# The reading of DWARF is made to last, so that the first spell is still being saved when the second
# is asked for.
the_chosen_signal_switches_profiling_on_and_off() {
  local toggle=(kill 12 sleep 200) slow
  slow=$(mktemp -d -p "$SCRATCH")
  printf '#!/bin/sh\nif /bin/mkdir "%s/ran"; then /bin/sleep 0.4; fi\n' "$slow" >"$slow/cpuprof-dwarf"
  chmod +x "$slow/cpuprof-dwarf"
  preloaded CPUPROFILE=out CPUPROFILESIGNAL=12 CPUPROFILE_FREQUENCY=1000 \
    CPUPROFILE_MODULE_DIR="$slow" "$SCRIPTED_HOST" \
    third 50 "${toggle[@]}" first 150 "${toggle[@]}" third 50 "${toggle[@]}" sleep 800 second 150
  [[ -d $slow/ran ]] || fail "DWARF was not read: build with -g"
  expect_silence
  expect_files out.0 out.1
  as_folded out.0 >first
  as_folded out.1 >second
  expect_only first first 150
  expect_only second second 150
}

# The stand-in for cpuprof-dwarf goes on until the host has forked, which it does only after that has
# begun.
a_fork_does_not_wait_for_the_reading_of_dwarf() {
  mkdir slow
  cat >slow/cpuprof-dwarf <<EOF
#!/bin/sh
: >"$PWD/reading"
until /bin/grep -q forked "$PWD/stdout"; do /bin/sleep 0.02; done
: >"$PWD/overtaken"
EOF
  chmod +x slow/cpuprof-dwarf
  # The child ends by _exit: a leak check there would report the stack of the reader that it lacks.
  preloaded CPUPROFILE=out CPUPROFILESIGNAL=12 CPUPROFILE_MODULE_DIR="$PWD/slow" "$SCRIPTED_HOST" \
    kill 12 sleep 200 first 100 kill 12 await reading child print forked _exit 0 end
  [[ -e overtaken ]] || fail "the fork waited until the reading had been given up"
}

without_the_chosen_signal_nothing_is_written() {
  preloaded CPUPROFILE=out CPUPROFILESIGNAL=12 "$SCRIPTED_HOST" first 50
  expect_silence
  expect_files
}

a_signal_that_cannot_be_caught_gives_one_line() {
  local value
  for value in 9 0 1000 USR2; do
    preloaded CPUPROFILE=out CPUPROFILESIGNAL=$value "$SCRIPTED_HOST" first 10
    [[ $(wc -l <stderr) == 1 ]] || fail "$value gave: $(<stderr)"
    expect_match '^cpuprof: .*CPUPROFILESIGNAL' stderr
  done
}

run_tests a_raw_exit_keeps_the_samples_and_the_status a_fork_does_not_wait_for_the_reading_of_dwarf \
  a_fatal_signal_keeps_the_samples_and_the_status \
  an_exec_of_an_unprofiled_program_keeps_the_samples a_failed_exec_leaves_the_profile_running \
  a_kill_or_a_crash_loses_at_most_the_last_second a_process_killed_while_idle_loses_nothing \
  the_chosen_signal_switches_profiling_on_and_off without_the_chosen_signal_nothing_is_written \
  a_signal_that_cannot_be_caught_gives_one_line
