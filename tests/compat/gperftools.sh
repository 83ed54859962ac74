#!/usr/bin/env bash
# A program linked against the system's libprofiler runs on ours, and google-pprof reads its files.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require google-pprof addr2line
unset PMIX_RANK PMI_RANK SLURM_JOB_ID SLURM_PROCID OMPI_HOME

readonly HOST=$SCRATCH/host FIXED_HOST=$SCRATCH/fixed_host OURS=$SCRATCH/ours
# Another test's `make install` links the stand-in again in place, so this test works on a copy.
mkdir "$OURS"
flock "$BUILDDIR" cp -P "$BUILDDIR"/src/entry/gperftools/.libs/libprofiler.so{,.0,.0.*} "$OURS"
ln -s "$LIBRARY.0" "$SCRATCH"
if ! echo 'int main(void) { return 0; }' | $CC -xc -include gperftools/profiler.h - -lprofiler; then
  skip "gperftools is not installed"
fi
$CC -O1 -g -pthread -fPIE -pie -o "$HOST" "$SRCDIR/tests/compat/host.c" -lprofiler
$CC -O1 -g -pthread -no-pie -o "$FIXED_HOST" "$SRCDIR/tests/compat/host.c" -lprofiler

# run [VARIABLE=VALUE...] COMMAND...
run() { timeout 60 env LD_LIBRARY_PATH="$OURS" "$@" 2>stderr; }
succeed() { run "$@" || fail "status $?: $(cat stderr)"; }

report() { google-pprof --text "$HOST" "$1" >report 2>errors || fail "$(cat errors)"; }
total() { awk '$1 == "Total:" { print $2 }' report; }

# expect_total LEAST MOST
expect_total() { (($(total) >= $1 && $(total) <= $2)) || fail "not $1 to $2: $(cat report)"; }

# expect_only FUNCTION FILE: the file has its 300 ms, and nothing of the other spinner.
expect_only() {
  report "$2"
  [[ $(grep -oE 'spin_\w+' report) == "$1" ]] || fail "not $1 alone in $2: $(cat report)"
  expect_total 26 36
}

counts_stand_for_the_true_time_at_any_rate() {
  for hz in 100 1000 4000; do
    succeed CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=$hz "$HOST" spin 500
    report cpu.prof
    expect_total $((hz * 49 / 100)) $((hz * 55 / 100))
    expect_match ' (8|9|10)[0-9]\.[0-9]% spin_first$' report
    expect_match "^PROFILE: interrupts/evictions/bytes = $(total)/0/$(stat -c %s cpu.prof)$" stderr
  done
}

time_without_a_sample_has_a_name() {
  succeed CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=1000 "$HOST" blocked
  report cpu.prof
  expect_match ' (8|9|10)[0-9]\.[0-9]% cpuprof_unsampled$' report
}

each_call_does_as_in_gperftools() {
  succeed "$HOST" calls
  expect_match '^cpuprof: cannot write .*missing/cpu.prof' stderr
  [[ $(grep -c ^PROFILE: stderr) == 2 ]] || fail "$(cat stderr)"
  expect_only spin_first first.prof
  expect_only spin_second second.prof
}

the_filter_picks_threads() {
  succeed "$HOST" filtered
  expect_only spin_first cpu.prof
}

the_filter_leaves_other_profiles_alone() {
  $CC -O1 -g -pthread -DWITH_CPUPROF -I"$SRCDIR/include" -I"$SRCDIR/include/cpuprof" -o both \
    "$SRCDIR/tests/compat/host.c" -L"$OURS" -lprofiler "$LIBRARY"
  succeed LD_LIBRARY_PATH="$OURS:$BUILDDIR/.libs" ./both filtered
  expect_match spin_first all.txt
  expect_match spin_second all.txt
}

the_file_survives_any_end() {
  local way status
  for way in sigterm:143 _exit:0 exec:0; do
    status=0
    run "$HOST" "${way%:*}" || status=$?
    ((status == ${way#*:})) || fail "$way gave $status: $(cat stderr)"
    expect_only spin_first cpu.prof
    rm cpu.prof
  done
}

a_forked_child_has_its_own_file() {
  succeed "$HOST" forked >child
  expect_only spin_first cpu.prof
  expect_only spin_second "cpu.prof_$(cat child)"
}

a_bad_path_does_not_end_the_program() {
  succeed CPUPROFILE=missing/cpu.prof "$HOST" spin
  expect_match '^cpuprof: cannot write' stderr
}

# expect_name NAME [VARIABLE=VALUE...]: that is the one file, and ProfilerGetCurrentState names it.
expect_name() {
  local pid name
  mkdir out
  succeed CPUPROFILE=out/a.prof "${@:2}" "$HOST" named >told
  read -r pid name <told
  [[ $(ls out) == "${1/PID/$pid}" ]] || fail "${*:2} gave $(ls out), not $1"
  [[ $name -ef out/${1/PID/$pid} ]] || fail "${*:2}: the state names $name"
  if [[ $name == *.gz ]]; then gzip -t "$name"; fi
  if grep cpuprof: stderr; then fail "${*:2} gave a warning"; fi
  rm -r out
}

cluster_variables_name_the_file() {
  expect_name a.prof.rank-3 PMIX_RANK=3 SLURM_JOB_ID=9 SLURM_PROCID=5 OMPI_HOME=/opt PMI_RANK=4
  expect_name a.prof.slurmid-5 PMIX_RANK= SLURM_JOB_ID=9 SLURM_PROCID=5 OMPI_HOME=/opt PMI_RANK=4
  expect_name a.prof_PID SLURM_JOB_ID=9 PMI_RANK=4
  expect_name a.prof_PID OMPI_HOME=/opt PMI_RANK=4
  expect_name a.prof.rank-4 SLURM_PROCID=5 PMI_RANK=4
  expect_name a.prof SLURM_PROCID=5 SLURM_JOB_ID= OMPI_HOME=
  expect_name a.prof.rank-007 PMIX_RANK=007
  expect_name b.rank-node1 CPUPROFILE=out/b PMI_RANK=node1
  expect_name c.slurmid-5.pb.gz CPUPROFILE=out/c.pb.gz SLURM_JOB_ID=9 SLURM_PROCID=5
  succeed CPUPROFILE=long PMIX_RANK="$(printf %05000d 1)" "$HOST" spin
  expect_match '^cpuprof: .*too long' stderr
}

use_pid_adds_the_process_id() {
  local value
  for value in 1 y True on ''; do expect_name a.prof_PID CPUPROFILE_USE_PID="$value"; done
  for value in 0 no 2; do expect_name a.prof CPUPROFILE_USE_PID=$value; done
  expect_name a.prof.rank-3_PID CPUPROFILE_USE_PID=1 PMIX_RANK=3
}

the_state_points_to_a_live_count() { succeed "$HOST" counted; }

# The first build has gperftools' own header and library, and so its mangled names.
the_stacktrace_functions_give_addresses_and_sizes() {
  local flags=(-O2 -D_GNU_SOURCE -pthread) source=$SRCDIR/tests/compat/stack_host.c
  $CC "${flags[@]}" -xc++ -fno-exceptions -o theirs "$source" -lprofiler
  $CC "${flags[@]}" -I"$SRCDIR/include/cpuprof" -o ours "$source" -L"$OURS" -lprofiler
  succeed ./theirs
  succeed ./ours
  succeed CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=4000 ./theirs
}

# expect_whole_stack [VARIABLE=VALUE...]
expect_whole_stack() {
  succeed "$@" "$FIXED_HOST" traced >addresses
  addr2line -fe "$FIXED_HOST" <addresses | sed -n 'p;n' | paste -sd' ' >names
  expect_match '^on_signal \S+ await_signal .*\b(main|traced)\b.* _start$' names
}

a_handler_gets_its_whole_stack_on_first_use() {
  expect_whole_stack
  expect_whole_stack ALTERNATE_STACK=1
  expect_whole_stack ALTERNATE_STACK=1 CPUPROFILE=cpu.prof
  expect_whole_stack CPUPROFILE=cpu.prof CPUPROFILE_TIMER_SIGNAL=40
}

record_still_gets_names() {
  LD_LIBRARY_PATH=$OURS timeout 60 "$BUILDDIR/cpuprof" record -o top.txt -- "$HOST" spin 200 2>stderr
  expect_match spin_first top.txt
}

# expect_300_ms FOLDED-FILE
expect_300_ms() {
  awk '/spin_/ { ns += $NF } END { exit ns < 260e6 || ns > 340e6 }' "$1" || fail "$(cat "$1")"
}

record_and_our_own_variable_leave_the_real_gperftools_idle() {
  timeout 60 "$BUILDDIR/cpuprof" record -o recorded.folded -- "$HOST" spin 300 2>stderr
  timeout 60 env LD_PRELOAD="$LIBRARY" CPUPROFILE_CPU=own.folded "$HOST" spin 300 2>>stderr
  expect_300_ms recorded.folded
  expect_300_ms own.folded
  if grep PROFILE: stderr; then fail "gperftools ran"; fi
}

beside_the_real_gperftools_each_has_its_own_file() {
  local path
  for path in relative "$PWD/absolute"; do
    timeout 60 env LD_PRELOAD="$LIBRARY" CPUPROFILE="$path.folded" "$HOST" spin 300 2>stderr
    expect_match '^cpuprof: .*CPUPROFILE_CPU' stderr
    expect_300_ms "$path"_*.folded
    report "$path.folded"
    expect_match spin_ report
  done
}

our_headers_serve_c_and_cxx() {
  for language in c c++; do
    echo 'int main(void) {
      void *address;
      return ProfilingIsEnabledForAllThreads() || GetStackTrace(&address, 1, 0) != 1;
    }' |
      $CC -x$language -Wall -Werror -pedantic -I"$SRCDIR/include/cpuprof" \
        -include google/profiler.h -include google/stacktrace.h - -L"$OURS" -lprofiler
    succeed ./a.out
  done
}

an_installed_copy_finds_libcpuprof_wherever_it_is_put() {
  MAKEFLAGS='' flock "$BUILDDIR" make -C "$BUILDDIR" install DESTDIR="$PWD/stage" >install.out 2>&1 ||
    fail "$(tail -n 30 install.out)"
  local folder flags
  folder=$(dirname "$(find "$PWD/stage" -name libprofiler.so.0)")
  [[ $folder == */cpuprof ]] || fail "installed in $folder"
  succeed LD_LIBRARY_PATH="$folder" ldd "$HOST" >libraries
  expect_match "$folder/../libcpuprof.so.0" libraries
  read -ra flags <<<"$(PKG_CONFIG_PATH=$folder/pkgconfig PKG_CONFIG_SYSROOT_DIR=$PWD/stage \
    pkg-config --cflags --libs libprofiler)"
  $CC -O1 -pthread -MD -o rebuilt "$SRCDIR/tests/compat/host.c" "${flags[@]}"
  expect_match 'stage/.*/cpuprof/gperftools/profiler.h' rebuilt*.d
  succeed LD_LIBRARY_PATH="$folder" ./rebuilt calls
  $CC -M -xc -include google/stacktrace.h /dev/null "${flags[@]}" >included
  expect_match 'stage/.*/cpuprof/.*gperftools/stacktrace.h' included
}

run_tests counts_stand_for_the_true_time_at_any_rate time_without_a_sample_has_a_name \
  each_call_does_as_in_gperftools the_filter_picks_threads the_filter_leaves_other_profiles_alone \
  the_file_survives_any_end a_forked_child_has_its_own_file a_bad_path_does_not_end_the_program \
  cluster_variables_name_the_file use_pid_adds_the_process_id the_state_points_to_a_live_count \
  the_stacktrace_functions_give_addresses_and_sizes \
  a_handler_gets_its_whole_stack_on_first_use record_still_gets_names \
  record_and_our_own_variable_leave_the_real_gperftools_idle \
  beside_the_real_gperftools_each_has_its_own_file \
  our_headers_serve_c_and_cxx an_installed_copy_finds_libcpuprof_wherever_it_is_put
