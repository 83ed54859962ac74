#!/usr/bin/env bash
# A process is labelled by the name that it was started with.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/names/names.sh
source "$SRCDIR/tests/names/names.sh"

readonly HOST=$SCRATCH/loader_host PLUGIN=$SCRATCH/plugin.so LINK=a-link-with-a-rather-long-name
build "$HOST" loader_host.c -ldl
build "$PLUGIN" plugin.c -shared -fPIC

# expect_label NAME FUNCTION
expect_label() {
  "$CPUPROF" top -n 0 --label "process=$1" out.prof >table
  expect_match " $2\$" table
}

links_and_scripts_have_their_own_names() {
  ln -s "$HOST" $LINK
  printf '#!%s\n%s\n' "$BASH" 'for ((i = 0; i < 30000; i++)); do :; done' >script
  chmod +x script
  by_record bash -c './script; "./$0" keep "$1" call_exported 40; exec 7<"$2"; /dev/fd/7 keep "$1" call_ifunc 40' \
    $LINK "$PLUGIN" "$HOST"
  expect_label $LINK call_exported
  expect_label script main
  expect_label loader_host call_ifunc
}

so_they_have_from_outside() {
  ln -s "$HOST" $LINK
  ln -s "$HOST" brief
  by_attaching ./$LINK keep "$PLUGIN" call_exported 100
  expect_label $LINK call_exported
  by_attaching bash -c 'echo pid $$; read -r; exec ./brief keep "$0" call_exported 150' "$PLUGIN"
  expect_label brief call_exported
}

run_tests links_and_scripts_have_their_own_names so_they_have_from_outside
