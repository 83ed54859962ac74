#!/usr/bin/env bash
# The library works when it is opened by dlopen.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

readonly HOST=$BUILDDIR/tests/live/dlopen_host

threads_older_and_newer_than_the_library_are_sampled() {
  timeout 120 "$HOST" "$LIBRARY" out.folded 500
  expect_ms '_start;.*;main;burn_in_main' out.folded 455 545
  expect_ms ';older_main;burn_in_older' out.folded 455 545
  # Only a scan finds this thread, so its first moments may be missed.
  expect_ms ';newer_main;burn_in_newer' out.folded 375 545
  expect_ms 'truncated|lost' out.folded 0 15
}

a_program_that_the_loader_runs_keeps_its_names_after_it_changes_folder() {
  local loader
  loader=$(readelf -l "$HOST" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
  cp "$HOST" host
  mkdir elsewhere
  timeout 120 "$loader" ./host "$LIBRARY" out.folded 100 elsewhere
  expect_match ';main;burn_in_main' elsewhere/out.folded
}

the_library_works_without_its_private_files() {
  cp -L "$LIBRARY" alone.so
  timeout 120 "$HOST" "$PWD/alone.so" out.folded 100
  expect_match '_start;.*;main;burn_in_main' out.folded
}

run_tests threads_older_and_newer_than_the_library_are_sampled the_library_works_without_its_private_files \
  a_program_that_the_loader_runs_keeps_its_names_after_it_changes_folder
