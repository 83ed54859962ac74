#!/usr/bin/env bash
# Our step equals libunwind's in every row of the CFI of large libraries.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly EVERY_ROW=$BUILDDIR/tests/unwind/every_row
[[ -x $EVERY_ROW ]] || skip "libunwind is not installed"

# compare PATTERN: the first library whose name matches.
compare() {
  local path
  path=$(PATH=$PATH:/sbin ldconfig -p | awk -v name="$1" '$1 ~ name && /64/ && !found++ { print $NF }')
  [[ -n $path ]] || skip "no library matches $1"
  timeout 300 "$EVERY_ROW" "$path"
}

libc() { timeout 300 "$EVERY_ROW"; }
the_loader() { compare '^ld-linux'; }
libstdcxx() { compare '^libstdc[+][+][.]so'; }
libllvm() { compare '^libLLVM.*[.]so'; }

run_tests libc the_loader libstdcxx libllvm
