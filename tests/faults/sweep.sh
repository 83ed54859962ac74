#!/usr/bin/env bash
# Fails each allocation and each file operation of a whole run in turn.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require zstd
shopt -s dotglob extglob nullglob

readonly HOST=$BUILDDIR/tests/faults/failing_host BATCH=40
mapfile -t FILE_CALLS < <(nm "$HOST" | sed -n 's/.* T __wrap_//p' | grep -v '^memory_')
export CPUPROFILE_MODULE_DIR=$BUILDDIR/.libs CPUPROFILE_FREQUENCY=250

# attempt MODE FILE CALL NUMBER: in a folder of its own, the host ends well, and leaves one whole
# file or a complaint, and nothing else.
attempt() {
  local mode=$1 file=$2 settings=(FAIL_CALL="$3" FAIL_NTH="$4") left
  mkdir "$3-$4" && cd "$3-$4"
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

# sweep MODE FILE CALL...: goes on with each call until the run ends before its failure is due.
sweep() {
  local calls=("${@:3}") tried=0 step nth call unfinished runs run
  mkdir "$1-$2" && cd "$1-$2"
  while ((${#calls[@]})); do
    step=$((BATCH / ${#calls[@]})) runs=() unfinished=()
    for call in "${calls[@]}"; do
      for ((nth = tried + 1; nth <= tried + step; nth++)); do
        attempt "$1" "$2" "$call" $nth &
        runs+=($!)
      done
    done
    for run in "${runs[@]}"; do wait "$run"; done
    tried=$((tried + step))
    for call in "${calls[@]}"; do
      if grep -q failed "$call-$tried/stdout"; then unfinished+=("$call"); fi
    done
    calls=("${unfinished[@]}")
  done
  cat ./*/stdout >../outcomes
  cd ..
  echo "$1 $2: $(grep -c failed outcomes) failures"
}

expect_file_operations_failed() {
  local call
  for call in openat pread write close '(rename|link)at2?'; do
    expect_match "failed: $call$" outcomes
  done
}

a_failed_file_operation_in_the_api_gives_an_error_and_keeps_the_data() {
  sweep api out.prof "${FILE_CALLS[@]}"
  expect_file_operations_failed
}

a_failed_file_operation_under_cpuprofile_harms_nothing() {
  sweep wait out.prof "${FILE_CALLS[@]}"
  expect_file_operations_failed
  expect_match '^checkpoint' outcomes
}

a_failed_allocation_under_cpuprofile_harms_nothing() {
  local file
  for file in out.zst out.folded; do
    sweep wait $file allocation
    expect_match 'failed: allocation' outcomes
    expect_match '^checkpoint' outcomes
  done
}

run_tests a_failed_file_operation_in_the_api_gives_an_error_and_keeps_the_data \
  a_failed_file_operation_under_cpuprofile_harms_nothing \
  a_failed_allocation_under_cpuprofile_harms_nothing
