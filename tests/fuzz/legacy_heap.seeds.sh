#!/usr/bin/env bash
# Writes small files of this format into the working folder.
set -euo pipefail

cat >sampled <<'END'
heap profile: 2: 64 [3: 96] @ heap_v2/512
2: 64 [3: 96] @ 0x201 0x7f0000000101 0x11 0x21 0x31
--- Memory map: ---
build=/b
I01 a.cc:1] 100-200: $build/a (@1000) abc1
200-300 r-xp 00001000 08:01 5 /lib/libjemalloc.so.2
END

cat >named <<'END'
--- symbol
binary=a
0x11 f--operator--
0x20 main<00000020>
---
--- heap
heap profile: 1: 8 [1: 8] @ growth
1: 8 [1: 8] @ 0x11 0x21
END
