#!/usr/bin/env bash
# At every instruction of subject.c, however it is built and loaded, our walk equals libunwind's.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

[[ $(uname -m) == x86_64 ]] || skip "only x86-64 has a trap flag"

unset LD_BIND_NOW
stepper=$BUILDDIR/tests/unwind/stepper
library=$SCRATCH/subject.so
[[ -x $stepper ]] || skip "libunwind is not installed"

# step_through COMPILER FLAG...
step_through() {
  require "$1"
  echo "$*"
  "$@" -std=gnu11 -shared -fPIC -Wl,-z,lazy "$SRCDIR/tests/unwind/subject.c" -o "$library"
  timeout 60 env LD_PRELOAD="$library" "$stepper" "$library" permanent
  timeout 60 "$stepper" "$library" unloadable
}

step_through_each_build() {
  step_through "$1" -O0
  step_through "$1" -O2
  step_through "$1" -O2 -fno-omit-frame-pointer -fcf-protection -Wl,-z,ibtplt
}

step_through_lld_build() {
  require ld.lld
  step_through "$1" -O2 -fuse-ld=lld
}

built_by_gcc() { step_through_each_build gcc; }
built_by_clang() { step_through_each_build clang; }
built_by_gcc_and_lld() { step_through_lld_build gcc; }
built_by_clang_and_lld() { step_through_lld_build clang; }

run_tests built_by_gcc built_by_clang built_by_gcc_and_lld built_by_clang_and_lld
