# shellcheck shell=bash
# Builds, runs and judges hosts as README.md describes. Needs SRCDIR and BUILDDIR.

readonly HOSTS=$SRCDIR/tests/hosts HOST_LIMIT_S=60 HOST_SKIPPED=77
export HOST_LIBRARY=$BUILDDIR/.libs/libcpuprof.so
# shellcheck disable=SC2034 # for the scripts that source this one
readonly HOST_WRAPPERS="$BUILDDIR/.libs/libcpuprof-heap.so $BUILDDIR/.libs/libcpuprof-block.so" \
  HOST_WRAPPER_FILES=(CPUPROFILE_HEAP=out/heap.prof CPUPROFILE_BLOCK=out/block.prof
    CPUPROFILE_HOLDERS=out/holders.prof)

# hosts_begin: makes the folder for programs and runs, which hosts must reach as any user.
hosts_begin() {
  HOST_PPROF=$(go tool -n pprof) || return
  HOST_WORK=$(mktemp -d) && chmod 755 "$HOST_WORK" || return
  trap 'rm -rf "$HOST_WORK"' EXIT
  unset "${!CPUPROFILE@}"
  ulimit -c 0
}

hosts_list() { find "$HOSTS" -name '*.c' -o -name '*.cc' | sed 's|.*/||; s|\.cc*$||' | sort; }

host_source() { compgen -G "$HOSTS/$1.c" || compgen -G "$HOSTS/$1.cc"; }

# host_line NAME expect|build|env
host_line() { sed -n "s|^// $2: ||p" "$(host_source "$1")" | xargs; }

# host_expects NAME WORD
host_expects() { host_line "$1" expect | tr ' ' '\n' | sed -n "s/^$2=//p"; }

# host_build NAME: where the compiler cannot build even an empty program with the host's flags, a
# library or a sanitizer is missing, and the host is skipped.
host_build() {
  local name=$1 source compiler flags
  source=$(host_source "$name") || { echo "there is no host named $name" && return 1; }
  if [[ $source == *.cc ]]; then compiler=${CXX:-c++}; else compiler=${CC:-cc}; fi
  read -ra compiler <<<"$compiler -O2 -g -pthread"
  read -ra flags <<<"$(host_line "$name" build)"
  compiler+=(-I"$SRCDIR/include")
  if ! "${compiler[@]}" "$source" -o "$HOST_WORK/$name" "${flags[@]}" -ldl -lm -lrt; then
    local empty=$HOST_WORK/$name.empty.${source##*.}
    echo 'int main(void) { return 0; }' >"$empty"
    "${compiler[@]}" "$empty" -o "$empty.out" "${flags[@]}" 2>/dev/null && return 1
    echo "skipped: ${compiler[0]} cannot build a program${flags[*]:+ with ${flags[*]}}"
    return $HOST_SKIPPED
  fi
  compiler+=("$source")
  grep -q '^#if.*PLUGIN' "$source" || return 0
  "${compiler[@]}" -DPLUGIN=1 -shared -fPIC -o "$HOST_WORK/$name.so" "${flags[@]}" &&
    "${compiler[@]}" -DPLUGIN=2 -shared -fPIC -o "$HOST_WORK/$name.2.so" "${flags[@]}"
}

# host_run NAME FOLDER [VARIABLE=VALUE...]: returns the host's status.
host_run() {
  local name=$1 folder=$2 own
  read -ra own <<<"$(host_line "$name" env)"
  # A host that drops the preloads has no wrapper libraries either.
  [[ " ${own[*]} " != *" LD_PRELOAD= "* ]] || own+=(CPUPROFILE_HEAP= CPUPROFILE_BLOCK= CPUPROFILE_HOLDERS=)
  rm -rf "$folder" && mkdir -m 755 "$folder" && mkdir -m 777 "$folder/out" || return
  # The outer redirection drops the shell's own notice of a death by signal.
  {
    env -C "$folder" timeout -s KILL "$HOST_LIMIT_S" env --default-signal "${@:3}" "${own[@]}" \
      "$HOST_WORK/$name" </dev/null >"$folder.stdout" 2>"$folder.stderr"
  } 2>/dev/null
}

# host_prepare NAME: builds the host and records what it prints when alone. Passes on the lines in
# which the host says what it skipped.
host_prepare() {
  local name=$1 machine status=0
  machine=$(host_expects "$name" machine 2>/dev/null)
  if [[ -n $machine && $machine != "$(uname -m)" ]]; then
    echo "skipped: it runs only on $machine"
    return $HOST_SKIPPED
  fi
  host_build "$name" || return
  host_run "$name" "$HOST_WORK/$name.alone" || status=$?
  if [[ $status == "$(host_expects "$name" exit)" ]]; then
    sed -n '/^skipped: /p' "$HOST_WORK/$name.alone.stderr"
    return 0
  fi
  cat "$HOST_WORK/$name.alone.stderr"
  ((status != HOST_SKIPPED)) || return $HOST_SKIPPED
  echo "status $status without the profiler"
  return 1
}

# host_traces FOLDER: prints every CPU profile's stacks, and fails on anything else that was left.
host_traces() {
  local file
  while IFS= read -r file; do
    if [[ $file =~ ^out/(heap|block|holders)(_[0-9]+){0,2}\.prof$ ]]; then
      [[ ! -s $1/$file ]] || gzip -t <"$1/$file" || return
      continue
    fi
    [[ $file =~ ^out/cpu(_[0-9]+){0,2}\.prof$ ]] || { echo "litter: $file" >&2 && return 1; }
    echo "== $file"
    "$HOST_PPROF" -symbolize=none -traces -unit=ns "$1/$file" 2>"$1.pprof" ||
      { cat "$1.pprof" >&2 && return 1; }
  done < <(find "$1" -mindepth 1 -not -path "$1/out" -printf '%P\n')
}

# host_check NAME [VARIABLE=VALUE...]: one profiled run of a prepared host. Prints what was wrong.
host_check() {
  local name=$1 alone=$HOST_WORK/$1.alone run=$HOST_WORK/$1.run status=0 complaints files
  host_run "$name" "$run" LD_PRELOAD="$HOST_LIBRARY" CPUPROFILE=out/cpu.prof "${@:2}" || status=$?
  if [[ $status != "$(host_expects "$name" exit)" ]]; then
    echo "status $status" && head -n 40 "$run.stderr"
    return 1
  fi
  diff "$alone.stdout" "$run.stdout" || return
  diff "$alone.stderr" <(grep -v '^cpuprof: ' "$run.stderr") || return
  complaints=$(host_expects "$name" complaints)
  # Each file that is asked for may draw the same complaint.
  files=$(printf '%s\n' CPUPROFILE= "${@:2}" | grep -cE '^CPUPROFILE(_HEAP|_BLOCK|_HOLDERS)?=')
  if (($(grep -c '^cpuprof: ' "$run.stderr") > ${complaints:-0} * files)); then
    cat "$run.stderr"
    return 1
  fi
  host_traces "$run" >"$run.traces" || return
  awk -v expect="$(host_line "$name" expect)" -f "$HOSTS/judge.awk" "$run.traces"
}
