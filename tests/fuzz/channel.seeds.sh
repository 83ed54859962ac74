#!/usr/bin/env bash
# Each type of message, with bodies of zeros and of small numbers, and a span, a command line and a
# Python function that are well formed.
set -euo pipefail

# message TYPE: the header of a message from image 1, whose body has 32 words.
message() { printf '%b' "\\0$1\\01\\040"; }
# word NUMBER: below 8.
word() { printf '%b' "\\0$1\\0\\0\\0\\0\\0\\0\\0"; }

for type in {0..8}; do
  for word in '\0\0\0\0\0\0\0\0' '\1\0\0\0\0\0\0\0' '\1\0\0\0\1\0\0\0'; do
    message "$type"
    for _ in {1..32}; do printf '%b' "$word"; done
  done >"type-$type"
done
{
  cat type-0
  message 7
  printf '%-255s\0' 'cc1 -O2 main.c'
  message 6
  word 1 && word 5 && word 1 && word 1 # the span's beginning, end, count and thread
  for _ in {1..28}; do printf 'request\0'; done
} >span-and-command
{
  cat type-0
  message 8
  word 1 && word 0 && printf '%b' '\01\0\02\0\02\0\0\0' # its id, and the sizes of its texts
  for _ in {1..58}; do printf 'f\0g\0'; done
} >python-function
cat type-* span-and-command python-function >all
