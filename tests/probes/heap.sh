#!/usr/bin/env bash
# Heap profiles of programs that allocate known amounts, over each allocator.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

readonly LIBS=$BUILDDIR/.libs HERE=$SRCDIR/tests/probes
readonly HEAP=$LIBS/libcpuprof-heap.so HOST=$SCRATCH/host
readonly ALLOCATORS=('' libjemalloc.so.2 libtcmalloc_minimal.so.4)
readonly LINK=(-pthread -L"$LIBS" "-Wl,-rpath,$LIBS" -lcpuprof)
CXX=${CXX:-c++}

$CC -D_GNU_SOURCE -fPIE -fno-builtin -I"$SRCDIR/include" -c "$HERE/heap_host.c"
$CC heap_host.o -o "$HOST" "${LINK[@]}"

# over ALLOCATOR [VARIABLE=VALUE...] PROGRAM [ARGUMENT...]
over() {
  timeout -k 5 120 env LD_PRELOAD="$HEAP $1" "${@:2}" 2>stderr || fail "over '$1': $(cat stderr)"
  if grep -v '^tcmalloc: large alloc' stderr; then fail "over '$1': it printed that"; fi
}

# tabulate PROFILE [self|total]: the file `rows` gets each function's objects and bytes allocated,
# then its objects and bytes in use.
tabulate() {
  local type
  for type in alloc_objects alloc_space inuse_objects inuse_space; do
    "$BUILDDIR/cpuprof" top --json --type "$type" "$1" | tr -d '\n' | tr '{' '\n' |
      sed -nE "s/.*\"name\": *\"([^\"]*)\".*\"${2:-self}\": *([0-9]+).*/\2 \1/p"
    printf '\nend\n'
  done | awk '$1 == "end" { column++; next } !NF { next }
    { number = $1; sub(/^[0-9]+ /, ""); names[$0]; value[$0, column + 0] = number }
    END { for (n in names) printf "%s %.0f %.0f %.0f %.0f\n", n, value[n, 0], value[n, 1],
      value[n, 2], value[n, 3] }' >rows
}

expect_row() { expect_match "^$*\$" rows; }

every_entry_point_is_exact_at_rate_1() {
  local allocator name
  for allocator in "${ALLOCATORS[@]}"; do
    over "$allocator" "$HOST" entry_points
    tabulate all
    for name in malloc calloc realloc reallocarray posix_memalign memalign valloc; do
      expect_row "site_$name" 2 384 1 128
    done
    expect_row site_aligned_alloc 3 448 1 128
    expect_row site_pvalloc 1 128 1 128
    expect_row site_other 4 3 0 0
  done
  tabulate in_use
  expect_row site_malloc 1 128 1 128
  if grep site_other rows; then fail "a stack with nothing in use was kept"; fi
  expect_match '^heap profile: +9: +1152 \[ +9: +1152\] @ heapprofile' text
}

# 400 MB of small blocks give 763 samples, so 10% is 2.8 deviations. The mean of three runs is 4.8.
the_default_rate_is_within_a_tenth() {
  local allocator
  for allocator in "${ALLOCATORS[@]}"; do
    over "$allocator" "$HOST" amounts
    tabulate all
    cat rows >>runs
  done
  awk 'function near(sum, truth) { return sum / 3 > 0.9 * truth && sum / 3 < 1.1 * truth }
    { objects[$1] += $2; bytes[$1] += $3; in_use[$1] += $5 }
    END { exit !(near(objects["site_malloc"], 4e6) && near(bytes["site_malloc"], 4e8) &&
      near(in_use["site_malloc"], 4e8) && near(bytes["site_other"], 4e8) &&
      near(bytes["site_memalign"], 4e8) && in_use["site_other"] == 0) }' runs || fail "$(cat runs)"
}

frees_count_after_the_rate_is_0() {
  over '' "$HOST" many
  tabulate all
  expect_row site_malloc 200000 1600000 2000 16000
  if grep site_other rows; then fail "an allocation was sampled at rate 0"; fi
}

a_new_rate_holds_at_once_in_every_thread() {
  over '' "$HOST" threads
  tabulate all
  expect_row site_malloc 8000 80000 3000 30000
  expect_row site_other 8000 160000 0 0
}

# Only over glibc: the others lock themselves in fork handlers that run before the host's.
a_thread_may_allocate_under_a_lock_that_fork_awaits() {
  over '' "$HOST" stalled_forks
  tabulate all
  expect_row site_other 2 3 0 0
}

a_child_keeps_what_is_in_use() {
  local allocator
  for allocator in "${ALLOCATORS[@]}"; do
    over "$allocator" "$HOST" forks
    tabulate all
    expect_row site_malloc 2 300 2 300
    expect_row site_other 2 3 0 0
    tabulate child
    expect_row site_malloc 0 0 1 200
    expect_row site_memalign 1 64 1 64
  done
}

# peaks TOP-ARGUMENT...: prints each site that held something at the peak, and its bytes.
peaks() {
  "$BUILDDIR/cpuprof" top --json --type peak_space "$@" |
    sed -nE 's/.*"name": *"site_(\w+)".*"self": *([1-9][0-9]*).*/\1 \2/p' | sort | xargs
}

# expect_peaks SITES TOP-ARGUMENT...
expect_peaks() { [[ $(peaks "${@:2}") == "$1" ]] || fail "${*:2}: $(peaks "${@:2}"), not $1"; }

the_peak_is_what_each_stack_held_at_the_highest_total() {
  over '' CPUPROFILE_HEAP_RATE=1 "$HOST" spike
  expect_peaks 'calloc 1000000 malloc 4000000' all
  expect_peaks 'calloc 1000000 memalign 2000000' child
  "$BUILDDIR/cpuprof" top all >report
  expect_match inuse_space report
  expect_failure "no sample type 'peak_space'" "$BUILDDIR/cpuprof" top --type peak_space in_use
  "$BUILDDIR/cpuprof" top all "$SRCDIR/tests/fixtures/heap.prof" >report 2>stderr
  expect_match 'those they share: .*inuse_space/bytes$' stderr
  expect_peaks 'calloc 1000000 malloc 4000000' "$SRCDIR/tests/fixtures/heap-peak.prof"
}

a_change_over_some_seconds_has_no_peak() {
  require curl
  [[ -f $LIBS/cpuprof-http.so ]] || skip "the build has no HTTP server"
  over '' CPUPROFILE_HEAP_RATE=1 CPUPROFILE_HTTP=unix:socket "$HOST" spike
  expect_failure "no sample type 'peak_space'" "$BUILDDIR/cpuprof" top --type peak_space change
}

# The standard error is 2.9% of the whole, and 1.7% for the mean of three runs.
the_sampled_peak_is_within_a_tenth() {
  for _ in 1 2 3; do
    over '' "$HOST" spike
    peaks all
  done >runs
  awk '{ sum += $2 + $4 } $1 != "calloc" || $3 != "malloc" || NF != 4 { bad = 1 }
    END { exit bad || sum / 3 < 4.5e8 || sum / 3 > 5.5e8 }' runs || fail "$(cat runs)"
}

record_adds_the_peaks_of_a_tree_even_after_a_kill() {
  KILL=1 timeout 120 "$BUILDDIR/cpuprof" record --heap-rate 1 "$HOST" spike 2>stderr || (($? == 137))
  expect_match 'ended by signal 9' stderr
  expect_peaks 'calloc 2000000 malloc 4000000 memalign 2000000' heap.prof
  expect_match '^The peaks of 2 processes, .* add up to ' stderr
  expect_peaks 'calloc 1000000 malloc 4000000' heap.prof --label \
    "$(sed -n 's/^The highest was .* --label \(pid=[0-9]*\))$/\1/p' stderr)"
}

the_profilers_own_memory_never_shows() {
  over '' CPUPROFILE=cpu CPUPROFILE_HEAP=heap CPUPROFILE_HEAP_RATE=1 "$HOST" profiler_at_work
  tabulate heap
  awk '$2 > 0' rows | diff - <(echo site_malloc 20000 200000 0 0) || fail "see above"
}

jemallocs_own_calls_leave_nothing_stale_and_do_not_feign_it() {
  local allocator
  for allocator in '' libjemalloc.so.2; do
    over "$allocator" "$HOST" extended
    tabulate all total
    expect_row site_malloc 2 300 0 0
    expect_row site_other 1 1 0 0
    expect_row site_rallocx 2 5001 1 5000
  done
}

new_is_counted_once_and_still_throws() {
  local allocator
  $CXX -std=c++17 -fsized-deallocation "$HERE/heap_new.cc" -o program
  for allocator in "${ALLOCATORS[@]}"; do
    over "$allocator" CPUPROFILE_HEAP="heap$allocator" CPUPROFILE_HEAP_RATE=1 ./program
    tabulate "heap$allocator"
    expect_row site_new 14 120 2 10
  done
  if readelf -d "$HEAP" | grep 'NEEDED.*c++'; then fail "it needs a C++ runtime"; fi
}

a_programs_own_new_is_still_called() {
  $CXX -std=c++17 -fsized-deallocation -DREPLACED "$HERE/heap_new.cc" -o program
  over '' CPUPROFILE_HEAP=heap CPUPROFILE_HEAP_RATE=1 ./program
  tabulate heap total
  expect_row site_new 14 '[0-9]+' 2 '[0-9]+'
}

new_throws_in_the_plugin_of_a_c_program() {
  $CXX -std=c++17 -fsized-deallocation -shared -fPIC "$HERE/heap_new.cc" -o plugin.so
  $CC -xc - -o program <<'END'
#include <dlfcn.h>
int main(void) { ((void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "check_failures"))(); }
END
  over '' ./program
}

build_plugin() { $CXX -fno-builtin -shared -fPIC "$HERE/heap_plugin.cc" -o plugin.so "$@"; }

build_plugin_host() { $CC -D_GNU_SOURCE "$HERE/heap_plugin_host.c" -o program "$@" -ldl; }

# with_variable ALLOCATOR ARGUMENT... and with_record likewise: both write the profile `heap`.
with_variable() { over "$1" CPUPROFILE_HEAP=heap CPUPROFILE_HEAP_RATE=1 ./program "${@:2}"; }
with_record() {
  LD_PRELOAD=$1 timeout -k 5 120 "$BUILDDIR/cpuprof" record --heap-rate 1 -o heap -- \
    ./program "${@:2}" 2>stderr || fail "$(cat stderr)"
}

expect_plugin_is_exact() {
  tabulate heap total
  expect_row site_host 4 20000 0 0
  expect_row site_constructor 1 100 1 100
  expect_row site_plugin 3 11001 2 11000
  "$BUILDDIR/cpuprof" top heap >report
  if grep 'may miss' report; then fail "a needless warning"; fi
}

# expect_plugin_is_named WAY
expect_plugin_is_named() {
  "$BUILDDIR/cpuprof" top heap >report
  expect_match "may miss the calls of \./plugin\.so, which was opened with $1" report
}

a_deeply_bound_plugin_invents_no_leak() {
  build_plugin_host
  build_plugin -Wl,-z,lazy
  with_variable '' lazy
  expect_plugin_is_exact
  with_record '' now
  expect_plugin_is_exact
  build_plugin_host -Wl,--no-as-needed -lstdc++
  build_plugin -fno-plt -Wl,-z,relro,-z,now,--hash-style=sysv
  with_variable '' now
  expect_plugin_is_exact
  build_plugin -Wl,--no-as-needed -l:libjemalloc.so.2
  with_variable libjemalloc.so.2 now
  expect_plugin_is_exact
}

a_plugin_that_binds_to_itself_invents_no_leak() {
  build_plugin_host
  build_plugin -static-libstdc++ -Wl,-Bsymbolic
  with_variable '' plain
  expect_plugin_is_exact
  with_variable '' lazy
  expect_plugin_is_exact
}

a_plugin_with_another_allocator_keeps_it_and_is_named() {
  build_plugin_host
  build_plugin -Wl,-z,lazy
  OWN_BLOCKS=1 with_variable libjemalloc.so.2 lazy
  expect_plugin_is_named RTLD_DEEPBIND
  OWN_BLOCKS=1 with_record libjemalloc.so.2 now
  expect_plugin_is_named RTLD_DEEPBIND
}

a_plugin_in_another_namespace_is_named() {
  $CC -fsyntax-only -xc - <<<$'#include <link.h>\nstruct r_debug_extended list;' 2>/dev/null ||
    skip "it needs glibc 2.35"
  build_plugin_host
  build_plugin
  OWN_BLOCKS=1 with_variable '' apart close
  expect_plugin_is_named dlmopen
  OWN_BLOCKS=1 with_record '' apart
  expect_plugin_is_named dlmopen
}

the_error_says_how_to_load_the_wrappers() {
  timeout 60 "$HOST" >absent
  expect_match 'needs libcpuprof-heap.so' absent
  timeout 60 env LD_PRELOAD="libjemalloc.so.2 $HEAP" "$HOST" >late
  expect_match 'before the allocator' late
  $CC "$SCRATCH/heap_host.o" -o static "${LINK[@]}" -l:libjemalloc_pic.a -lm
  over '' ./static >linked
  expect_match 'not statically' linked
}

run_tests every_entry_point_is_exact_at_rate_1 the_default_rate_is_within_a_tenth \
  the_peak_is_what_each_stack_held_at_the_highest_total the_sampled_peak_is_within_a_tenth \
  record_adds_the_peaks_of_a_tree_even_after_a_kill a_change_over_some_seconds_has_no_peak \
  frees_count_after_the_rate_is_0 a_new_rate_holds_at_once_in_every_thread \
  a_child_keeps_what_is_in_use a_thread_may_allocate_under_a_lock_that_fork_awaits \
  jemallocs_own_calls_leave_nothing_stale_and_do_not_feign_it \
  new_is_counted_once_and_still_throws a_programs_own_new_is_still_called \
  new_throws_in_the_plugin_of_a_c_program the_error_says_how_to_load_the_wrappers \
  the_profilers_own_memory_never_shows a_deeply_bound_plugin_invents_no_leak \
  a_plugin_that_binds_to_itself_invents_no_leak a_plugin_in_another_namespace_is_named \
  a_plugin_with_another_allocator_keeps_it_and_is_named
