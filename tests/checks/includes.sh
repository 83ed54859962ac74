#!/usr/bin/env bash
# The includes of src/ are exactly those of the tables in docs/architecture.md.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly MANUAL=$SRCDIR/docs/architecture.md

# check_includes SRC
check_includes() {
  (cd "$1" && grep -rnoE --include='*.[chS]' '^\s*#\s*include\s*["<][^">]+' -- *) |
    awk -f "$SRCDIR/tests/checks/includes.awk" "$MANUAL" -
}

the_source_follows_the_table() { check_includes "$SRCDIR/src" || fail "see above"; }

# refused FILE HEADER REASON
refused() {
  rm -rf src && mkdir -p "src/${1%/*}"
  echo "#include $2" >"src/$1"
  expect_failure "$3" check_includes src
}

a_forbidden_include_is_caught() {
  refused signal/file.c '"base/buffer.h"' 'signal/ may not include base/buffer.h'
  refused base/file.c '<profile/profile.h>' 'base/ may not include profile'
  refused elf/file.c '"elf/../source/source.h"' 'elf/ may not include'
  refused cli/file.c '"sink/sink.h"' 'cli/ may not include sink/sink.h'
  refused process/file.c '"source/source.h"' 'process/ may not include source/source.h'
  refused source/file.c '<curl/curl.h>' 'only sink/pyroscope/ may include curl/curl.h'
  refused extra/file.c '<stddef.h>' 'extra/file.c is not in the table'
}

a_permission_that_nothing_uses_is_caught() {
  refused elf/file.c '"base/buffer.h"' 'profile/ does not include base/'
}

run_tests the_source_follows_the_table a_forbidden_include_is_caught \
  a_permission_that_nothing_uses_is_caught
