#!/usr/bin/env bash
# Each fuzz target builds, and survives its seeds and two seconds of mutation.
compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*" >/dev/null || exit 77
FUZZ_DIR=$BUILDDIR/fuzz exec "$SRCDIR/scripts/fuzz" 2
