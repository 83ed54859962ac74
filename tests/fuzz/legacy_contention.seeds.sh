#!/usr/bin/env bash
# Writes small files of this format into the working folder.
set -euo pipefail

cat >native <<'END'
--- contentionz 1 ---
cycles/second = 3000
sampling period = 10
ms since reset = 5
600 3 @ 0x101 0x11
--- Memory map: ---
build=/b
I01 a.cc:1] 100-200: $build/a (@1000) abc1
200-300 r-xp 00001000 08:01 5 /lib/libjemalloc.so.2
END

cat >java <<'END'
--- heapz 1 ---
format = java
resolution = bytes
64 1 @ 0x3 0x4
 0x3 a.B.run (B.java:7)
 0x4 GC
END
