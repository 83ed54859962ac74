#!/usr/bin/env bash
# Writes small files of this format into the working folder.
set -euo pipefail

cat >threadz <<'END'
--- threadz 1 ---
--- Thread 7f (name: a/1) stack: ---
  PC: 0x101: f(int)
  creator: 0x11 0x21
--- Thread 8f (name: b/2) stack: ---
  [same as previous thread]
--- Memory map: ---
build=/b
I01 a.cc:1] 100-200: $build/a (@1000) abc1
200-300 r-xp 00001000 08:01 5 /lib/libjemalloc.so.2
END
