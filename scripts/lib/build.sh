# shellcheck shell=bash
# Builds the tree in a folder under build/, showing the output only of a step that fails.

# build_step LOG COMMAND...
build_step() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 && return
  tail -n 60 "$log"
  echo "'$*' failed; all its output is in $log"
  return 1
}

# build_tree ROOT FOLDER [CONFIGURE-ARGUMENT...]:
# Makes the words of BUILD_TARGETS, or everything. Leaves stdin and stdout alone. Concurrent calls
# take turns.
build_tree() (
  local source=$1 folder=$2 targets
  read -ra targets <<<"${BUILD_TARGETS-}"
  mkdir -p "$folder" && cd "$folder" && exec 9>"$source/build/lock" && flock 9 || return
  [[ -e Makefile ]] || echo "Building in $folder"
  if [[ ! -x $source/configure || ! -e $source/Makefile.in ]]; then
    (cd "$source" && build_step "$folder/autoreconf.out" autoreconf -fi) || return
  fi
  # A relative path, because configure refuses a source folder with a space in its name.
  [[ -e Makefile ]] || build_step "$folder/configure.out" ../../configure "${@:3}" || return
  build_step "$folder/make.out" make -j"$(nproc)" "${targets[@]}"
) </dev/null >&2
