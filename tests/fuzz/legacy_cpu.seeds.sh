#!/usr/bin/env bash
# Writes small files of this format into the working folder.
set -euo pipefail

python3 - <<'END'
import struct
for name, layout in ("l32", "<13I"), ("b32", ">13I"), ("l64", "<13Q"), ("b64", ">13Q"):
    words = lambda java: struct.pack(layout, 0, 3, java, 100, 0, 2, 3, 3, 0x111, 4, 0, 1, 0)
    open(name, "wb").write(words(0) + b"100-200 r-xp 0 08:01 5 /lib/libpthread.so.0\n")
    open(name + "-java", "wb").write(words(1) + b" 0x3 a.B.run (B.java:7)\n 0x4 GC\n")
    open(name + "-named", "wb").write(b"--- symbol\n0x3 f--g\n---\n--- profile\n" + words(0))
END
