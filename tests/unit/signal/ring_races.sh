#!/usr/bin/env bash
# The ring's tests pass under ThreadSanitizer, which checks its memory orderings.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra compile <<<"$CC -std=gnu11 -O1 -g -pthread -fsanitize=thread -D_GNU_SOURCE"
read -ra cmocka <<<"$(pkg-config --cflags --libs cmocka)"

# Older runtimes cannot start where the kernel randomises addresses widely.
run=(timeout 120)
if setarch -R true 2>/dev/null; then run+=(setarch -R); fi

if ! "${compile[@]}" -xc - -o "$work/empty" <<<'int main(void) { return 0; }' ||
  ! "${run[@]}" "$work/empty"; then
  echo "ThreadSanitizer does not work here with $CC"
  exit 77
fi

"${compile[@]}" -I"$SRCDIR/src" -I"$SRCDIR/tests" "$SRCDIR/tests/unit/signal/test_ring.c" \
  "$SRCDIR/src/signal/ring.c" "${cmocka[@]}" -o "$work/test_ring"
TSAN_OPTIONS=halt_on_error=1 "${run[@]}" "$work/test_ring"
