# shellcheck shell=bash
# How wrong a profile of tests/truth/truth is: the time misplaced, lost or invented, in percent.

readonly TRUTH=$BUILDDIR/tests/truth/truth

# error_percent TRUE-SECONDS MEASURED-SECONDS: both files hold lines of "part seconds".
error_percent() {
  awk 'FILENAME == ARGV[1] { real[$1] = $2; total += $2; next } { seen[$1] += $2 }
    END {
      for (part in real) wrong += real[part] > seen[part] ? real[part] - seen[part] : seen[part] - real[part]
      printf "%.1f\n", 100 * wrong / total
    }' "$1" "$2"
}

# The error of truth.folded against true.txt.
folded_error() {
  awk 'match($0, /part_[a-d]/) { print substr($0, RSTART, RLENGTH), $NF / 1e9 }' truth.folded >seen.txt
  error_percent true.txt seen.txt
}

# our_error SCENARIO SECONDS [VARIABLE=VALUE...]: at 1,000 Hz, in the current folder.
our_error() {
  timeout 120 env LD_PRELOAD="$BUILDDIR/.libs/libcpuprof.so" CPUPROFILE=truth.folded \
    CPUPROFILE_FREQUENCY=1000 "${@:3}" "$TRUTH" "$1" "$2" >true.txt && folded_error
}

# recorded_error SCENARIO SECONDS: the same under cpuprof record.
recorded_error() {
  timeout 120 "$BUILDDIR/cpuprof" record -F 1000 -o truth.folded "$TRUTH" "$1" "$2" >true.txt \
    2>recorded.txt && folded_error
}

# exceeds FIGURE LIMIT
exceeds() { awk -v figure="$1" -v limit="$2" 'BEGIN { exit !(figure > limit) }'; }

# attached_error SCENARIO SECONDS [VARIABLE=VALUE...]: the same under record -p, as an ordinary user.
# The program is held back until the command has attached, so that its own figures cover no more.
attached_error() {
  local user=() target
  ((EUID != 0)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  rm -f gate pid truth.folded
  cp -u "$TRUTH" "$BUILDDIR/cpuprof" . && mkfifo -m 666 gate && chmod 777 . || return
  # shellcheck disable=SC2016 # the inner shell expands these
  timeout 120 "${user[@]}" sh -c 'echo $$ >pid; read -r _ <gate; exec "$@"' sh ./truth "$1" "$2" >true.txt &
  until [[ -s pid ]]; do sleep 0.01; done
  env "${@:3}" "${user[@]}" ./cpuprof record -p "$(<pid)" --duration 120 -o truth.folded 2>recorded.txt &
  target=$!
  await_attachment $target
  echo >gate
  wait $target && folded_error
}

# await_attachment PID: until that command has ended, or has attached and gone to sleep.
await_attachment() {
  while [[ -e /proc/$1/fd/0 ]] && ! grep -qs poll "/proc/$1/wchan"; do sleep 0.01; done
}
