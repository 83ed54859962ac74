# shellcheck shell=bash
# Runs jobs on the processor time that nothing else wants, and ends them when the script exits.
# Needs $root, and takes the trap on EXIT.

declare -A background_jobs=()

# background_start NAME COMMAND...: its output goes to build/NAME.out.
background_start() {
  mkdir -p "${root:?}/build"
  # This gives the job a process group. A session would do too, but the kernel may share time equally
  # between sessions, whatever their priorities.
  set -m
  (
    self=$BASHPID
    chrt --idle --pid 0 $self 2>/dev/null || renice -n 19 -p $self >/dev/null || true
    "${@:2}"
  ) </dev/null >"$root/build/$1.out" 2>&1 &
  set +m
  background_jobs[$1]=$!
}

# background_finish NAME: waits for the job, prints its output and returns its status.
background_finish() {
  local status=0
  wait "${background_jobs[$1]}" || status=$?
  unset "background_jobs[$1]"
  cat "$root/build/$1.out"
  return $status
}

background_stop() {
  local job
  for job in "${background_jobs[@]}"; do kill -- "-$job" 2>/dev/null || true; done
}
trap background_stop EXIT
