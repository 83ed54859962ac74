#!/usr/bin/env bash
# Fails each allocation and each file operation of a whole run in turn.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require zstd
shopt -s dotglob extglob nullglob

readonly HOST=$BUILDDIR/tests/faults/failing_host BATCH=40
export CPUPROFILE_MODULE_DIR=$BUILDDIR/.libs CPUPROFILE_FREQUENCY=250

# attempt MODE FILE VARIABLE=NUMBER: in a folder of its own, the host ends well, and leaves one
# whole file or a complaint, and nothing else.
attempt() {
  local mode=$1 file=$2 settings=("$3") left
  mkdir "$3" && cd "$3"
  [[ $mode == api ]] || settings+=(CPUPROFILE="$file")
  timeout 120 env "${settings[@]}" "$HOST" "$mode" "$file" >stdout 2>stderr ||
    fail "$*: status $?: $(cat stdout stderr)"
  if grep -v '^cpuprof: ' stderr || (($(wc -l <stderr) > 1)); then fail "$*: $(<stderr)"; fi
  left=(!(stdout|stderr))
  # A run that cannot tell whether the path is in use may take the name with its process id.
  case ${left[*]} in
  '') [[ $mode != api && -s stderr ]] || fail "$*: no file and no word: $(<stdout)" ;;
  out?(_+([0-9])).prof) gzip -t <"${left[0]}" || fail "$*: a broken file" ;;
  out?(_+([0-9])).zst) zstd -qt "${left[0]}" || fail "$*: a broken file" ;;
  out?(_+([0-9])).folded) expect_match ' [0-9]+$' "${left[0]}" ;;
  *) fail "$*: it left ${left[*]}: $(<stdout)" ;;
  esac
}

# sweep MODE FILE VARIABLE: goes on until the run ends before the failure is due.
sweep() {
  local nth=0 runs run
  mkdir "$1-$2-$3" && cd "$1-$2-$3"
  while ((nth == 0)) || grep -q failed "$3=$nth/stdout"; do
    runs=()
    for ((run = 0; run < BATCH; run++)); do
      nth=$((nth + 1))
      attempt "$1" "$2" "$3=$nth" &
      runs+=($!)
    done
    for run in "${runs[@]}"; do wait "$run"; done
  done
  cat ./*/stdout >../outcomes
  cd ..
  echo "$*: $(grep -c failed outcomes) failures"
}

expect_file_operations_failed() {
  local call
  for call in openat write close '(rename|link)at2?'; do expect_match "failed: $call$" outcomes; done
}

a_failed_file_operation_in_the_api_gives_an_error_and_keeps_the_data() {
  sweep api out.prof FAIL_FILE
  expect_match 'failed: pread' outcomes
  sweep api out.prof FAIL_SAVE
  expect_file_operations_failed
}

a_failed_file_operation_under_cpuprofile_harms_nothing() {
  sweep wait out.prof FAIL_FILE
  expect_file_operations_failed
  expect_match '^checkpoint' outcomes
}

a_failed_allocation_under_cpuprofile_harms_nothing() {
  local file
  for file in out.zst out.folded; do
    sweep wait $file FAIL_ALLOCATION
    expect_match 'failed: allocation' outcomes
    expect_match '^checkpoint' outcomes
  done
}

run_tests a_failed_file_operation_in_the_api_gives_an_error_and_keeps_the_data \
  a_failed_file_operation_under_cpuprofile_harms_nothing \
  a_failed_allocation_under_cpuprofile_harms_nothing
