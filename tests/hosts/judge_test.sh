#!/usr/bin/env bash
# The judge of the hosts refuses what it should.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

# profile FILE [FUNCTION MS]...
profile() {
  echo "== out/$1"
  shift
  (($# == 0)) || printf -- '--+--\n  thread:  t\n %s000000ns   leaf\n  %s\n  %s\n' "$2" "$1" "$1"
  (($# <= 2)) || profile_more "${@:3}"
}

profile_more() { profile - "$@" | tail -n +2; }

judge() { awk -v expect='exit=0 hot=f:400 child=g:100-200' -f "$SRCDIR/tests/hosts/judge.awk" "$@"; }

true_times_in_separate_files_pass() { judge <(profile cpu.prof f 400 && profile cpu_1.prof g 150); }

wrong_times_are_refused() {
  expect_failure 'f has 290' judge <(profile cpu.prof f 290 && profile cpu_1.prof g 150)
  expect_failure 'g has 210' judge <(profile cpu.prof f 400 && profile cpu_1.prof g 210)
  expect_failure 'f has 0' judge /dev/null
}

mixed_repeated_and_empty_files_are_refused() {
  expect_failure mixes judge <(profile cpu.prof f 400 g 150)
  expect_failure 'in 2 files' judge <(profile cpu.prof f 200 && profile cpu_1.prof f 200)
  expect_failure litter judge <(profile cpu_2.prof)
}

run_tests true_times_in_separate_files_pass wrong_times_are_refused \
  mixed_repeated_and_empty_files_are_refused
