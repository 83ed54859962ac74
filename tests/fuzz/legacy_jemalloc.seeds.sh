#!/usr/bin/env bash
# Writes small files of this format into the working folder.
set -euo pipefail

cat >dump <<'END'
heap_v2/512
  t*: 2: 64 [0: 0]
@ 0x201 0x101
  t*: 2: 64 [3: 96]
  t0: 2: 64 [0: 0]
--- Memory map: ---
build=/b
I01 a.cc:1] 100-200: $build/a (@1000) abc1
200-300 r-xp 00001000 08:01 5 /lib/libjemalloc.so.2
END
