#!/usr/bin/env bash
# The runner tells a host that cannot run here from one that fails.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require go

# expect_host STATUS PATTERN COMMENT BODY: runs a host that has this comment and this main function.
expect_host() {
  local status=0
  mkdir -p tests/hosts
  ln -sf "$SRCDIR"/tests/hosts/{host.h,judge.awk,runner.sh} tests/hosts
  printf '// expect: exit=0\n// %s\n#include "host.h"\nint main(void) { %s; return 0; }\n' "$3" "$4" \
    >tests/hosts/subject.c
  env SRCDIR="$PWD" bash "$SRCDIR/tests/hosts/run.sh" subject >output 2>&1 || status=$?
  ((status == $1)) || fail "status $status, not $1: $(<output)"
  expect_match "$2" output
}

a_host_that_cannot_run_is_skipped_with_its_reason() {
  expect_host 77 '^skipped: no luck$' '' 'skip_host("no luck")'
  expect_host 77 '^skipped: it runs only on vax$' 'expect: machine=vax' ''
  expect_host 77 '^skipped: .* with -lno-such-library$' 'build: -lno-such-library' ''
}

a_host_that_skips_a_part_is_still_judged() {
  expect_host 0 '^skipped: no luck$' '' 'skip_part("no luck")'
  expect_host 1 'absent has 0 ms' 'expect: hot=absent' 'skip_part("no luck")'
}

a_broken_host_fails() {
  expect_host 1 undeclared 'build: -lm' no_such_name
  expect_host 1 '^status 77$' '' 'if (getenv("CPUPROFILE")) skip_host("only when profiled")'
}

run_tests a_host_that_cannot_run_is_skipped_with_its_reason a_host_that_skips_a_part_is_still_judged \
  a_broken_host_fails
