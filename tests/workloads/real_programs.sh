#!/usr/bin/env bash
# Real programs behave the same when profiled, and their profiles are whole and add up.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require go sqlite3 python3 zstd clang++

readonly HERE=$SRCDIR/tests/workloads METER=$BUILDDIR/tests/workloads/.libs/cpu_meter.so
declare -rA KNOWN_FUNCTION=(
  [sqlite]=sqlite3_step [python]=_PyEval_EvalFrameDefault [zstd]=__libc_start_main
  [clangxx]='llvm.*PassManager'
)

judge() { awk -f "$HERE/judge.awk" "$@"; }

# The compiler's output is a file.
take_outputs() {
  cat stdout stderr
  if [[ -e inputs/clangxx.o ]]; then cat inputs/clangxx.o && rm inputs/clangxx.o; fi
}

check_workload() {
  local name=$1 command=()
  eval "command=($(bash "$HERE/workloads.sh" cmd "$name" inputs))"
  timeout 120 "${command[@]}" >stdout 2>stderr || return
  take_outputs >plain
  preloaded LD_PRELOAD="$METER $LIBRARY" CPU_METER="$PWD/$name.cpu" CPUPROFILE="$name.prof" \
    CPUPROFILE_FREQUENCY=1000 "${command[@]}" || fail "$name ended with status $?: $(<stderr)"
  take_outputs >profiled
  [[ -s plain ]] && cmp plain profiled || return

  pprof -top -nodefraction=0 "$name"*.prof >top || return
  expect_match "% +.*${KNOWN_FUNCTION[$name]}" top
  pprof -traces -unit=ns "$name"*.prof >traces || return
  judge "$name.cpu" traces
}

# traces WHOLE-MS TRUNCATED-MS
traces() {
  printf -- '--+--\n%d000000ns f\n __libc_start_main\n _start\n' "$1"
  printf -- '--+--\n%d000000ns f\n [truncated]\n--+--\n' "$2"
}

the_judge_refuses_broken_stacks_and_wrong_totals() {
  echo '1000000000 0' >second
  judge second <(traces 995 5) || fail "a good profile was refused"
  expect_failure '98.00% in whole' judge second <(traces 980 20)
  expect_failure '94.0% of' judge second <(traces 940 0)
  expect_failure '106.0% of' judge second <(traces 1060 0)
}

each_workload_is_unchanged_whole_and_adds_up() {
  local name failed=()
  bash "$HERE/workloads.sh" prepare inputs
  for name in sqlite python zstd clangxx; do
    echo -n "$name: "
    (check_workload $name) || failed+=("$name")
  done
  ((${#failed[@]} == 0)) || fail "${failed[*]}"
}

run_tests the_judge_refuses_broken_stacks_and_wrong_totals \
  each_workload_is_unchanged_whole_and_adds_up
