#!/usr/bin/env bash
# cpuprof record, on real programs.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

CPUPROF=$BUILDDIR/cpuprof
export TMPDIR=$SCRATCH/tmp
chmod 755 "$SCRATCH"
mkdir -m 755 "$TMPDIR"

record() { timeout 120 "$CPUPROF" record "$@" >stdout 2>stderr; }
expect_no_litter() { [[ -z $(ls -A "$TMPDIR") ]] || fail "left behind: $(ls -AR "$TMPDIR")"; }

merges_a_tree_and_names_its_busiest_program() {
  record -o cpu.prof -o cpu.folded -o cpu.html -o cpu.txt -- \
    sh -c '"$0" first 200 child cd / second 100 end; echo done' "$SCRIPTED_HOST"
  [[ $(cat stdout) == "done" ]] || fail "stdout has: $(cat stdout)"
  expect_files cpu.prof cpu.folded cpu.html cpu.txt
  expect_match burn_first cpu.html
  expect_ms burn_first cpu.folded 170 230
  expect_ms burn_second cpu.folded 75 125
  expect_match '% +burn_first$' stderr
  expect_match '% +scripted_host \(2 processes\)$' stderr
  if grep command_line stderr; then fail "a fork has no arguments of its own to be told by"; fi
  expect_match 'Next: less cpu.txt' stderr
  [[ $(grep -c 'samples: .* taken' cpu.txt) == 1 ]] || fail "not one set of counts: $(cat cpu.txt)"
  expect_match 'time: 0\.(2[6-9]|3)[0-9]* s covered' cpu.txt
  expect_no_litter
}

pprof_reads_a_merged_tree() {
  require go
  record -o cpu.prof -- sh -c '"$0" first 200 child cd / second 100 end; echo done' "$SCRIPTED_HOST"
  pprof -top -tagfocus=process=scripted_host -lines cpu.prof >table
  expect_match '^File: scripted_host' table
  expect_match 'burn_first' table
}

passes_on_stdin_and_the_status() {
  echo text | record cat
  expect_match '^text$' stdout
  expect_match 'too brief to sample' stderr
  expect_status 7 record sh -c 'exit 7'
  expect_status 137 record sh -c 'kill -KILL $$'
  expect_status 127 record no-such-program
  touch plain
  expect_status 126 record ./plain
  expect_status 2 record
  expect_status 2 record -F 0 true
  expect_no_litter
}

checks_the_output_first() {
  expect_status 1 record -o missing/cpu.prof touch ran
  expect_match 'cannot write missing/cpu.prof' stderr
  expect_files
}

keeps_the_samples_when_the_output_goes_bad() {
  mkdir gone
  expect_status 1 record -o gone/cpu.prof sh -c '"$0" first 50; rmdir gone' "$SCRIPTED_HOST"
  mv "$(sed -n 's/.*the profile is in \(.*\) instead/\1/p' stderr)" spare
  "$CPUPROF" top spare >table
  expect_match burn_first table
}

passes_on_a_signal() {
  "$CPUPROF" record -o cpu.folded "$SCRIPTED_HOST" first 100 print ready await never >stdout 2>stderr &
  await grep -qs ready stdout
  kill -TERM $!
  expect_status 143 wait $!
  expect_only cpu.folded first 100
  expect_no_litter
}

ctrl_c_gives_a_profile() {
  require python3
  expect_status 130 timeout 120 python3 "$SRCDIR/tests/cli/on_terminal.py" "$CPUPROF" record \
    -o cpu.folded sh -c '"$0" first 100 print ready await never; :' "$SCRIPTED_HOST" >stderr
  expect_only cpu.folded first 100
  expect_match 'Next: cpuprof flame cpu.folded' stderr
  expect_no_litter
}

leaves_a_daemon_running() {
  record -o cpu.folded sh -c '("$0" first 100 print ready await stop; touch ended) &
    until grep -q ready stdout; do sleep 0.05; done' "$SCRIPTED_HOST"
  touch stop
  await test -e ended
  expect_match 'still running' stderr
  expect_only cpu.folded first 100
  expect_no_litter
}

ignores_inherited_variables_and_keeps_a_preload() {
  CPUPROFILE=other.prof CPUPROFILESIGNAL=12 CPUPROFILE_REALTIME=1 LD_PRELOAD=libm.so.6 \
    record -o cpu.folded sh -c 'echo "$LD_PRELOAD"; exec "$0" sleep 200 first 100' "$SCRIPTED_HOST"
  expect_match 'libcpuprof.so:libm.so.6$' stdout
  expect_files cpu.folded
  expect_only cpu.folded first 100
  expect_match '^cpu: ' stderr
  record --wall -o wall.folded "$SCRIPTED_HOST" first 30
  expect_match '^wall: ' stderr
}

copy_to_awkward_folder() {
  mkdir -p 'a b:c/.libs'
  cp "$CPUPROF" 'a b:c'
  cp -L "$BUILDDIR"/.libs/{libcpuprof.so,cpuprof-dwarf} 'a b:c/.libs'
}

works_from_an_awkward_folder() {
  copy_to_awkward_folder
  CPUPROF='a b:c/cpuprof' record -o "it's.folded" "$SCRIPTED_HOST" first 100
  expect_ms 'main.*burn_first' "it's.folded" 75 125
  grep -qF "flame 'it'\\''s.folded'" stderr || fail "not quoted: $(cat stderr)"
}

follows_a_user_who_cannot_read_the_awkward_folder() {
  require_root
  require setpriv
  copy_to_awkward_folder
  chmod 700 'a b:c'
  cp "$SCRIPTED_HOST" host
  CPUPROF='a b:c/cpuprof' record -o cpu.folded \
    setpriv --reuid 65534 --regid 65534 --clear-groups ./host second 100
  expect_ms 'main.*burn_second' cpu.folded 75 125
  expect_no_litter
}

says_why_a_program_cannot_be_profiled() {
  echo 'int main(void) { return 3; }' >three.c
  $CC -static -o static three.c
  expect_status 3 record --heap ./static
  expect_match 'static is statically linked' stderr
  expect_match 'no profile was written' stderr
  $CC -static -o static -xc - <<<'int main(void) { return 0; }'
  expect_status 1 record --heap ./static
  $CC -o foreign three.c
  printf '\377\177' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
  expect_status 126 record ./foreign
  expect_match 'another architecture' stderr
}

says_that_a_program_is_set_uid() {
  require_root
  $CC -o privileged -xc - <<<'int main(void) { return 3; }'
  chown 65534 privileged
  chmod u+s privileged
  expect_status 3 record ./privileged
  expect_match 'is set-uid' stderr
}

says_what_is_missing() {
  record sh -c 'env -u CPUPROFILE_CHANNEL "$0" first 200; :' "$SCRIPTED_HOST"
  expect_match 'ms of CPU time are not in the profile' stderr
}

run_tests merges_a_tree_and_names_its_busiest_program passes_on_stdin_and_the_status \
  checks_the_output_first keeps_the_samples_when_the_output_goes_bad passes_on_a_signal \
  ctrl_c_gives_a_profile leaves_a_daemon_running ignores_inherited_variables_and_keeps_a_preload \
  works_from_an_awkward_folder follows_a_user_who_cannot_read_the_awkward_folder \
  says_why_a_program_cannot_be_profiled says_that_a_program_is_set_uid says_what_is_missing \
  pprof_reads_a_merged_tree
