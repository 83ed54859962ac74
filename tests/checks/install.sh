#!/usr/bin/env bash
# An installed copy works through pkg-config, wherever it is put.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

stage=$SCRATCH/stage
MAKEFLAGS='' make -C "$BUILDDIR" install DESTDIR="$stage" >install.out 2>&1 ||
  fail "$(tail -n 30 install.out)"
libdir=$(dirname "$(find "$stage" -name libcpuprof.so)")

read -ra flags <<<"$(PKG_CONFIG_PATH=$libdir/pkgconfig PKG_CONFIG_SYSROOT_DIR=$stage \
  PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 pkg-config --cflags --libs cpuprof)"
$CC -std=c11 -o example "$SRCDIR/tests/checks/example.c" "${flags[@]}"

LD_LIBRARY_PATH=$libdir timeout 60 ./example top.txt
expect_match '\bspin\b' top.txt

# So it was the installed module that did the work, and not the one in the build tree.
rm -r "$libdir/cpuprof"
expect_failure cpuprof-unwind env LD_LIBRARY_PATH="$libdir" timeout 60 ./example top.txt
