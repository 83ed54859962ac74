#!/usr/bin/env bash
# The share of a real program's CPU time that goes into checkpoints.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly WORKLOADS=$SRCDIR/tests/workloads/workloads.sh TARGET_PERCENT=0.2
readonly METER=$BUILDDIR/bench/.libs/checkpoint_meter.so
export CPUPROFILE_MODULE_DIR=$BUILDDIR/.libs

# measure WORKLOAD HZ
measure() {
  local command=()
  eval "command=($(bash "$WORKLOADS" cmd "$1" inputs))"
  rm -f times
  timeout 120 env LD_PRELOAD="$METER" CHECKPOINT_METER="$PWD/times" CPUPROFILE=out.prof \
    CPUPROFILE_FREQUENCY="$2" "${command[@]}" >output 2>&1 || fail "$1: $(tail -c 500 output)"
  awk -v name="$1 at $2 Hz" -v target=$TARGET_PERCENT '
    { all += $1; writing += $2; naming += $3 }
    END {
      share = 100 * writing / all
      verdict = !writing ? "too brief for a checkpoint" : share < target ? "met" : "MISSED"
      printf "  %-26s %6.3f%% of %.1f s (early naming %.3f%%), target %.1f%%: %s\n",
        name, share, all / 1e9, 100 * naming / all, target, verdict
      exit share >= target
    }' times
}

echo "CPU time in checkpoints"
bash "$WORKLOADS" prepare inputs
status=0
for name in sqlite python zstd clangxx; do
  for freq in 100 1000; do measure $name $freq || status=1; done
done
exit $status
