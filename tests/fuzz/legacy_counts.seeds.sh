#!/usr/bin/env bash
# Writes small files of this format into the working folder.
set -euo pipefail

cat >goroutine <<'END'
goroutine profile: total 3
2 @ 0x11 0x21
# labels: {"a":"b"}
# 0x10 main.f+0x1f /a.go:12
# 0x20

1 @ 0x31
END
