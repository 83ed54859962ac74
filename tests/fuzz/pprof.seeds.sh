#!/usr/bin/env bash
# Writes the first inputs into the working folder.
set -euo pipefail

for name in cpu wall journal timeline; do gzip -dc <"$SRCDIR/tests/fixtures/$name.prof" >$name; done
