#!/usr/bin/env bash
# Real programs give the same output with both wrapper libraries at work.
# usage: wrapped_workloads.sh [WORKLOAD...]
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require zstd node rustc java javac

readonly WORKLOADS=$SRCDIR/tests/workloads/workloads.sh
readonly WRAPPERS="$BUILDDIR/.libs/libcpuprof-heap.so $BUILDDIR/.libs/libcpuprof-block.so"
names=("$@")
(($#)) || names=(zstd node rust java)

workloads_are_unchanged() {
  local name command=()
  bash "$WORKLOADS" prepare inputs
  for name in "${names[@]}"; do
    echo "$name"
    eval "command=($(bash "$WORKLOADS" cmd "$name" inputs))"
    timeout 120 "${command[@]}" >plain 2>plain.stderr
    preloaded LD_PRELOAD="$WRAPPERS" CPUPROFILE="$name.cpu.folded" \
      CPUPROFILE_HOLDERS="$name.holders.prof" \
      CPUPROFILE_HEAP="$name.heap.prof" CPUPROFILE_BLOCK="$name.block.folded" "${command[@]}" ||
      fail "$name failed: $(cat stderr)"
    cmp plain stdout || fail "$name wrote something else"
    diff plain.stderr stderr || fail "$name complained"
    [[ -s $name.heap.prof && -e $name.block.folded ]] || fail "$name left only: $(ls)"
  done
  cat ./*.block.folded >waits
  expect_match ' [0-9]+$' waits
}

run_tests workloads_are_unchanged
