#!/usr/bin/env bash
# Each process of a tree writes a file of its own.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

forked_children_add_their_pid_before_the_extension() {
  scripted out.folded first 50 child pid son second 100 child pid grandson third 100 end end first 50
  expect_silence
  expect_files out.folded "out_$(printed son).folded" "out_$(printed grandson).folded"
  expect_only out.folded first 100
  expect_only "out_$(printed son).folded" second 100
  expect_only "out_$(printed grandson).folded" third 100
}

an_unknown_extension_stays_before_the_pid() {
  scripted out.v2 first 50 child pid son second 50 end
  expect_files out.v2 "out.v2_$(printed son)"
}

percent_p_is_each_process_s_own_id() {
  scripted %p.folded pid parent first 100 child pid son second 100 end
  expect_files "$(printed parent).folded" "$(printed son).folded"
  expect_only "$(printed parent).folded" first 100
  expect_only "$(printed son).folded" second 100
}

each_exec_adds_the_pid_and_then_a_counter() {
  scripted out.folded pid self first 100 exec "$SCRIPTED_HOST" second 100 \
    exec "$SCRIPTED_HOST" third 100
  local stem counted
  stem=out_$(printed self)
  counted=("$stem"?[0-9].folded)
  expect_silence
  expect_files out.folded "$stem.folded" "${counted[0]}"
  expect_only out.folded first 100
  expect_only "$stem.folded" second 100
  expect_only "${counted[0]}" third 100
}

an_exec_does_not_overwrite_a_percent_p_file() {
  scripted %p.folded pid self first 100 exec "$SCRIPTED_HOST" second 100
  expect_only "$(printed self).folded" first 100
  expect_only "$(printed self)"?*.folded second 100
}

a_child_that_ends_first_leaves_its_parent_the_path() {
  scripted out.folded child pid son exec "$SCRIPTED_HOST" second 100 end first 100
  expect_only out.folded first 100
  cat "out_$(printed son)"*.folded >merged
  expect_only merged second 100
}

children_without_samples_leave_nothing() {
  # At 1 Hz, the chance that one of them is sampled in its few moments is small but not nil.
  preloaded CPUPROFILE=out.folded CPUPROFILE_FREQUENCY=1 "$SCRIPTED_HOST" child end \
    child _exit 0 end child exec "$SCRIPTED_HOST" end first 1100
  local file sampled=()
  for file in out_*.folded; do
    if [[ -s $file ]] && grep -qv '^\[' "$file"; then sampled+=("$file"); fi
  done
  ((${#sampled[@]} <= 1)) || fail "idle children wrote ${sampled[*]}"
  expect_silence
  expect_files out.folded "${sampled[@]}"
}

a_relative_path_holds_for_children_that_change_folder() {
  mkdir away
  scripted out.folded first 50 child cd away pid forked second 100 end \
    child cd away pid execed exec "$SCRIPTED_HOST" third 100 end
  rmdir away || fail "a child wrote into its own folder"
  expect_only "out_$(printed forked).folded" second 100
  cat "out_$(printed execed)"*.folded >merged
  expect_only merged third 100
}

a_fresh_run_replaces_the_file_of_a_finished_one() {
  scripted out.folded first 100
  scripted out.folded second 100
  expect_files out.folded
  expect_only out.folded second 100
}

a_run_that_is_still_alive_keeps_its_file() {
  mkdir older
  (cd older && scripted ../out.folded first 100 print ready await ../go) &
  await grep -qs ready older/stdout
  scripted out.folded pid newer second 100
  touch go
  wait $!
  expect_files go older out.folded "out_$(printed newer).folded"
  expect_only out.folded first 100
  expect_only "out_$(printed newer).folded" second 100
}

run_tests forked_children_add_their_pid_before_the_extension \
  an_unknown_extension_stays_before_the_pid percent_p_is_each_process_s_own_id \
  each_exec_adds_the_pid_and_then_a_counter an_exec_does_not_overwrite_a_percent_p_file \
  a_child_that_ends_first_leaves_its_parent_the_path children_without_samples_leave_nothing \
  a_relative_path_holds_for_children_that_change_folder \
  a_fresh_run_replaces_the_file_of_a_finished_one a_run_that_is_still_alive_keeps_its_file
