#!/usr/bin/env bash
# Each type of message, with bodies of zeros and of small numbers.
set -euo pipefail
for type in 0 1 2 3 4 5; do
  for word in '\0\0\0\0\0\0\0\0' '\1\0\0\0\0\0\0\0' '\1\0\0\0\1\0\0\0'; do
    printf '%b' "\\0$type\\01\\040"
    for _ in {1..32}; do printf '%b' "$word"; done
  done >"type-$type"
done
cat type-* >all
