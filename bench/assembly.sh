#!/usr/bin/env bash
# Libraries with assembly that lacks CFI, as the system ships them: the share of the time whose stack
# reaches the thread's entry, and false callers in up to two million single steps.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

[[ $(uname -m) == x86_64 ]] || exit 0
readonly SOURCES=(-O2 -D_GNU_SOURCE -DWITH_X264 -I"$SRCDIR/tests" "$SRCDIR"/tests/unwind/{works.c,assembly.S} -lx264)

make -s -C "$BUILDDIR" tests/unwind/shadow
$CC -rdynamic -o works "${SOURCES[@]}" || fail "install libx264-dev, libopenblas0 and libgmp10"
$CC -shared -fPIC -o works.so "${SOURCES[@]}"
status=0
echo "Stacks through assembly, for a target of 95% whole and none false"
for work in gmp openblas openssl x264 zstd; do
  timeout 120 "$BUILDDIR/cpuprof" record -o cpu.folded ./works $work 3000 2>errors || fail "$(<errors)"
  awk -v work=$work '{ all += $NF } /^(_start|(__)?clone3?);/ { whole += $NF }
    END { printf "  %s: %.1f%% of the time\n", work, 100 * whole / all; exit whole < 0.95 * all }' cpu.folded || status=1
  timeout 600 "$BUILDDIR/tests/unwind/shadow" ./works.so $work 2000000 95 | sed 's/^/  /' || status=1
done
exit $status
