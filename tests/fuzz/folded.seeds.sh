#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

printf 'a;b 1 2.5\r\n# c\na 3 -4e2\n' >plain
iconv -t UTF-16 plain >wide
