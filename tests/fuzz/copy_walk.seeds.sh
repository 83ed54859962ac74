#!/usr/bin/env bash
# Writes small ELF files with each source of rules into the working folder.
set -euo pipefail

build() { gcc -O1 -Wl,-z,noseparate-code "$SRCDIR/tests/unit/symbol/subject.c" "$@"; }

build -o plain
build -Wl,--no-eh-frame-hdr -o unindexed
build -fno-asynchronous-unwind-tables -g -o debug_frame
build -fno-asynchronous-unwind-tables -g -gz -o compressed
# The least that passes for a Go program: a table with one function, and its description.
build -no-pie -o go -xassembler - <<'END'
  .section .go.buildinfo, "aw"
  .balign 8
  .quad table, table + 8, 0, 0,  0, 0, 0,  0, 0, 0,  table + 16, 0, 0,  list, 128, 0,  list, 2, 0
  .quad 0, 0, _start + 256, _start
  .section .rodata
table: .long 0xfffffff1
  .byte 0, 0, 1, 8
  .ascii "main.f\0\0"
  .byte 0, 2, 16, 32, 100, 0, 0, 0
list: .long 0, 16, 256, 0,  0, 0, 0, 0, 1
  .zero 128
  .section .note.GNU-stack, ""
END
