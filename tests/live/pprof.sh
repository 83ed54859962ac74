#!/usr/bin/env bash
# Google's pprof reads what we write.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require go

names_and_build_ids_outlive_the_binary() {
  local build_id
  cp "$PLAIN_HOST" doomed
  build_id=$(readelf -n doomed | awk '/Build ID/ { print $3 }')
  preloaded CPUPROFILE=out.prof ./doomed 200 0
  rm doomed
  go tool pprof -top out.prof >top
  expect_match '^File: doomed$' top
  expect_match "^Build ID: $build_id\$" top
  expect_match '^Type: cpu$' top
  expect_match '% +burn_in_main$' top
  expect_match '% +burn_in_helper$' top

  pprof -top -tagfocus=thread=sidekick out.prof >helper
  expect_match '% +burn_in_helper$' helper
  if grep burn_in_main helper; then fail "the thread label does not separate the threads"; fi
}

# expect_period NANOSECONDS [VARIABLE=VALUE...]
expect_period() {
  preloaded CPUPROFILE="$1.prof" "${@:2}" "$PLAIN_HOST" 50 0
  pprof -raw "$1.prof" >raw
  expect_match "^Period: $1\$" raw
  expect_match '^samples/count cpu/nanoseconds' raw
}

the_period_follows_the_frequency_up_to_the_cap() {
  expect_period 10000000
  expect_period 2000000 CPUPROFILE_FREQUENCY=500
  expect_period 250000 CPUPROFILE_FREQUENCY=1000000
  expect_match '^Comment: .*capped' raw
}

run_tests names_and_build_ids_outlive_the_binary the_period_follows_the_frequency_up_to_the_cap
