#!/usr/bin/env bash
# Writes small ELF files of several shapes into the working folder.
set -euo pipefail

build() { "$1" -O1 -Wl,--build-id,-z,noseparate-code "$SRCDIR/tests/unit/symbol/subject.c" "${@:2}"; }

build gcc -o plain
objcopy --only-keep-debug plain debug
objcopy --strip-all --add-gnu-debuglink=debug plain linked
if command -v xz >/dev/null; then
  xz -0 -k debug
  objcopy --strip-all --add-section .gnu_debugdata=debug.xz plain mini
  rm debug.xz
fi
if [[ $(uname -m) == x86_64 ]]; then build gcc -fcf-protection -Wl,-z,ibtplt -s -o ibt; fi
if command -v aarch64-linux-gnu-gcc >/dev/null; then
  build aarch64-linux-gnu-gcc -Wl,-z,max-page-size=4096 -s -o arm
fi
