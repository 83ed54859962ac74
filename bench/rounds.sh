# shellcheck shell=bash
# For scripts that run ours and a peer in turns. A round is a line of two figures in a file.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

export CPUPROFILE_MODULE_DIR=$BUILDDIR/.libs GPERFTOOLS=libprofiler.so.0 HOST=$BUILDDIR/bench/host
readonly WORKLOADS=$SRCDIR/tests/workloads/workloads.sh
missed=0
# shellcheck disable=SC2034 # for the scripts that source this
command=()

[[ -z $(LD_PRELOAD=$GPERFTOOLS env true 2>&1) ]] || fail "install google-perftools for the peer"

rounds() { seq "${ROUNDS:-5}"; }

# workload NAME: puts its command line in the array `command`.
workload() {
  [[ -d inputs ]] || bash "$WORKLOADS" prepare inputs
  eval "command=($(bash "$WORKLOADS" cmd "$1" inputs))"
}

# quietly [VARIABLE=VALUE]... COMMAND...: leaves what it prints in ./output.
quietly() { timeout 600 env "$@" >output 2>errors || fail "$*: $(tail -c 500 errors)"; }

# verdict WHAT FILE UNIT x|% [MOST]: prints the round with the median ratio, and the ratios' range.
verdict() {
  awk '$2 <= 0 { exit 1 } { printf "%.9f %s %s\n", $1 / $2, $1, $2 }' "$2" >ratios ||
    fail "$1: nothing was measured"
  sort -n ratios | awk -v what="$1" -v unit="$3" -v sign="$4" -v most="${5:-}" '
    { ratio[NR] = $1 * (sign == "%" ? 100 : 1); ours[NR] = $2; theirs[NR] = $3 }
    END {
      median = int(NR / 2) + 1
      missed = most != "" && ratio[median] > most + 0
      printf "  %-34s %8.2f against %8.2f %-7s %.3f%s (%.3f to %.3f)", what, ours[median],
        theirs[median], unit, ratio[median], sign, ratio[1], ratio[NR]
      print most == "" ? "" : ", target " most sign ": " (missed ? "MISSED" : "met")
      exit missed
    }' || missed=1
  rm "$2"
}

finish() { exit $missed; }

# cpu_ms [VARIABLE=VALUE]... COMMAND...: of the command and all that it has waited for.
cpu_ms() {
  local TIMEFORMAT='%3U %3S'
  { time quietly "$@"; } 2>&1 | awk '{ print ($1 + $2) * 1000 }'
}
