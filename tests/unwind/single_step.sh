#!/usr/bin/env bash
# At every instruction of subject.c, however it is built and loaded, our walk equals libunwind's.
set -euo pipefail

[[ $(uname -m) == x86_64 ]] || { echo "only x86-64 has a trap flag" && exit 77; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CPUPROFILE_MODULE_DIR=$BUILDDIR/.libs
unset LD_BIND_NOW
stepper=$BUILDDIR/tests/unwind/stepper
library=$work/subject.so

step_through() {
  echo "$*"
  "$@" -std=gnu11 -shared -fPIC -Wl,-z,lazy "$SRCDIR/tests/unwind/subject.c" -o "$library"
  timeout 60 env LD_PRELOAD="$library" "$stepper" "$library" permanent
  timeout 60 "$stepper" "$library" unloadable
}

builds=0
for compiler in gcc clang; do
  command -v $compiler >/dev/null || { echo "$compiler is missing" && continue; }
  step_through $compiler -O0
  step_through $compiler -O2
  step_through $compiler -O2 -fno-omit-frame-pointer -fcf-protection -Wl,-z,ibtplt
  if command -v ld.lld >/dev/null; then step_through $compiler -O2 -fuse-ld=lld; fi
  builds=$((builds + 1))
done
((builds)) || exit 77
