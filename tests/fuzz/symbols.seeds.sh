#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

printf '# title\r\n0x401000 main\r\n401200 operator new(unsigned long)\n' >plain
printf '0000000000001140 0000000000000026 T _start\tstart.c:3\n  U puts\n00004020 b flag\n' >sized
