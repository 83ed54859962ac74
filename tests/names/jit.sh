#!/usr/bin/env bash
# JIT code at a reused address has the name that it had when it ran.
# shellcheck source=tests/names/names.sh
source "$SRCDIR/tests/names/names.sh"

readonly HOST=$SCRATCH/jit_host
build "$HOST" jit_host.c

end_case() { [[ ! -s stdout ]] || rm -f "/tmp/perf-$(printed pid).map"; }

# Each script has a third of the time. The bound leaves room for a collector that is kept waiting.
expect_own_names() {
  expect_share ';first;run;script_1 ' 15
  expect_share ';second;run;script_2 ' 15
  expect_share ';third;run;script_3 ' 15
}

in_the_process() { by_variable "$HOST" 250 && expect_own_names; }
under_record() { by_record "$HOST" 250 && expect_own_names; }

from_outside() {
  by_attaching "$HOST" 250
  expect_own_names
}

run_tests in_the_process under_record from_outside
