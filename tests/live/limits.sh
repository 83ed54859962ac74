#!/usr/bin/env bash
# What the hosts that live near a limit cannot check by themselves.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

readonly CPUPROF=$BUILDDIR/cpuprof

# build_host NAME [FLAG...]: with its plugin.
build_host() {
  $CC -O2 -g -pthread -o "$1" "$SRCDIR/tests/hosts/$1.c" -ldl
  $CC -O2 -g -shared -fPIC -DPLUGIN=1 -Wl,--build-id "${@:2}" -o "$1.so" "$SRCDIR/tests/hosts/$1.c"
}

# Each comparison of a build id is a futex call. With a search of all builds there would be 30,000.
a_sample_does_not_search_earlier_builds() {
  require strace
  build_host plugin_rebuilds
  timeout 120 strace -o calls -e trace=futex -e signal=SIGPROF -E LD_PRELOAD="$LIBRARY" \
    -E CPUPROFILE=out.prof -E CPUPROFILE_FREQUENCY=1000 ./plugin_rebuilds 400 >stdout
  local samples comparisons
  samples=$(grep -c SIGPROF calls) comparisons=$(grep -c CMP_REQUEUE calls)
  ((samples > 50 && comparisons < 5 * (samples + 400))) ||
    fail "$comparisons comparisons in $samples samples"
}

prepare_disk_host() {
  build_host plugin_disk_space "$@"
  ./plugin_disk_space >stdout 2>stderr || skip "it needs to mount"
}

expect_plugin_lines() {
  pprof -top -lines -unit=ms -nodefraction=0 "$1" >top
  awk '/hot_plugin .*plugin_disk_space.c:/ { ms += $4 } END { exit !(ms > 240) }' top ||
    fail "the plugins have no lines: $(<top)"
}

deleted_plugins_keep_their_lines() {
  require go
  prepare_disk_host
  preloaded CPUPROFILE=out.prof CPUPROFILE_FREQUENCY=1000 ./plugin_disk_space
  expect_plugin_lines out.prof
}

record_keeps_no_deleted_plugin_open() {
  require go
  prepare_disk_host
  expect_status 0 timeout 120 "$CPUPROF" record -o out.prof ./plugin_disk_space >stdout 2>stderr
  expect_plugin_lines out.prof
}

# The ring holds 5,376 samples.
a_child_without_a_thread_loses_no_sample() {
  require_root # whom the limit does not bind
  (ulimit -u 8 && preloaded CPUPROFILE=out.txt CPUPROFILE_FREQUENCY=4000 "$SCRIPTED_HOST" \
    child second 1800 end)
  expect_match 'ran without its thread' out_*.txt
  expect_match 'taken, 0 lost' out_*.txt
  expect_match '^ *1\.[78][0-9]* ?s .* burn_second' out_*.txt
}

windows_say_that_they_lack_a_thread() {
  require_root # whom the limit does not bind
  (ulimit -u 8 && preloaded CPUPROFILE_DIR=windows CPUPROFILE_FREQUENCY=1000 "$SCRIPTED_HOST" \
    child second 1300 end)
  expect_match 'tasks are near their limit' stderr
  "$CPUPROF" convert -o all.folded windows
  expect_ms burn_second all.folded 1200 1400
}

# A folder in a private mount namespace stands in for the cgroups.
a_cgroups_limit_counts_too() {
  unshare -m mount -t tmpfs none /sys/fs/cgroup 2>stderr || skip "it needs to mount"
  for used in 24 25; do
    # shellcheck disable=SC2016 # for the inner shell
    timeout 120 unshare -m sh -c 'mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/pids &&
      for at in /sys/fs/cgroup /sys/fs/cgroup/pids; do echo 100 >$at/pids.max; echo $0 >$at/pids.current; done &&
      exec "$@"' $used env LD_PRELOAD="$LIBRARY" CPUPROFILE=$used.txt "$SCRIPTED_HOST" child second 100 end
  done
  expect_match 'ran without its thread' 25_*.txt
  expect_match burn_second 24_*.txt
  if grep 'without its thread' 24_*.txt; then fail "a child had no thread, with room for one"; fi
}

a_file_without_a_build_id_is_found_in_a_new_mount_namespace() {
  prepare_disk_host -Wl,--build-id=none
  preloaded CPUPROFILE=out.folded CPUPROFILE_FREQUENCY=1000 ./plugin_disk_space 1
  expect_ms hot_plugin out.folded 20 80
}

only_a_checkpoint_says_that_it_is_one() {
  $CC -O2 -pthread -o host "$SRCDIR/tests/hosts/raw_exit_group.c"
  for name in out.prof out.txt; do preloaded CPUPROFILE=$name ./host; done
  "$CPUPROF" top out_*.prof >child
  "$CPUPROF" top out.prof >parent
  expect_match '^this is a checkpoint' child
  expect_match '^this is a checkpoint' out_*.txt
  if grep checkpoint parent out.txt; then fail "a whole profile says so"; fi
}

valgrind_finds_no_error() {
  require valgrind
  local libraries="$BUILDDIR/.libs/libcpuprof-heap.so $BUILDDIR/.libs/libcpuprof-block.so $LIBRARY"
  build_host plugin_replaced
  $CC -O2 -g -shared -fPIC -DPLUGIN=2 -o plugin_replaced.2.so "$SRCDIR/tests/hosts/plugin_replaced.c"
  $CC -O2 -g -pthread -o c11_threads "$SRCDIR/tests/hosts/c11_threads.c"
  for host in ./plugin_replaced ./c11_threads "$SCRIPTED_HOST first 200 child second 100 end"; do
    # shellcheck disable=SC2086 # the host comes with its arguments
    timeout 120 valgrind -q --trace-children=yes --leak-check=full --error-exitcode=9 \
      --soname-synonyms=somalloc=nouserintercepts \
      env LD_PRELOAD="$libraries" CPUPROFILE=out.folded CPUPROFILE_FREQUENCY=1000 \
      CPUPROFILE_HEAP=heap.prof $host >stdout 2>stderr || fail "status $?: $(<stderr)"
    expect_silence
    cat out*.folded >all && rm out*.folded
    expect_match 'hot_|burn_' all
  done
}

run_tests a_sample_does_not_search_earlier_builds deleted_plugins_keep_their_lines \
  record_keeps_no_deleted_plugin_open a_child_without_a_thread_loses_no_sample \
  a_cgroups_limit_counts_too a_file_without_a_build_id_is_found_in_a_new_mount_namespace \
  only_a_checkpoint_says_that_it_is_one windows_say_that_they_lack_a_thread \
  valgrind_finds_no_error
