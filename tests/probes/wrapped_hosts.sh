#!/usr/bin/env bash
# The hosts that allocate, lock, fork and exit at the worst moments, with both wrapper libraries.
command -v go >/dev/null || { echo "go is missing" && exit 77; }
exec bash "$SRCDIR/scripts/soak" -b "$BUILDDIR" -n 1 -w address_sanitizer api_race_fork \
  c11_threads cancel_threads coroutines cxx_exceptions dlopen_storm exec_after_work \
  exit_in_malloc exit_race exit_while_busy fork_anywhere fork_child fork_handler_lock fork_storm \
  jemalloc_profiling longjmp_handler low_limits main_thread_exit phdr_storm plugin_cleanup \
  raw_clone short_threads small_stack spawn_children thread_sanitizer
