#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

printf '/debug/pprof/flame?kind=wall&seconds=10&hz=99&debug=1' >target
printf '0x1a+0xFFFFffffFFFFffff\n' >addresses
printf '[::1]:80' >v6
printf 'localhost:80' >v4
printf 'unix:a/b' >unix
printf 'Bearer abc' >token
