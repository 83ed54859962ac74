#!/usr/bin/env bash
# Writes the first inputs into the working folder: the tables of a small library, built in two ways.
set -euo pipefail

for level in 0 2; do
  "${CC:-cc}" -O$level -shared -fPIC -o library -xc - <<'END'
int puts(const char *), use(char *, char *);
int plain(int n) { return n > 1 ? puts("a") + puts("b") : n; }
int realigned(int n) { _Alignas(64) char fixed[64]; char growing[n]; return use(fixed, growing); }
END
  objcopy -O binary -j .eh_frame_hdr -j .eh_frame library "level$level"
  rm library
done
