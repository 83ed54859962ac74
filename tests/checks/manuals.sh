#!/usr/bin/env bash
# The man pages and the completion know all that the command, the headers and the docs do.
# The version is the same everywhere, and the manual's links lead somewhere.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
# shellcheck source=packaging/bash/cpuprof
source "$SRCDIR/packaging/bash/cpuprof"

cpuprof=$BUILDDIR/cpuprof
commands=$("$cpuprof" --help | awk '/^  [a-z]/ { print $1 }')
[[ $commands == *record* ]] || fail "no commands in --help"

options_of() { "$cpuprof" "$1" --help | grep -E '^ +-' | cut -c7- | grep -oE -- '^--[a-z0-9-]+'; }

# completions WORD...: what is offered for the last word.
completions() {
  COMP_WORDS=(cpuprof "$@") COMP_CWORD=$#
  _cpuprof "$cpuprof"
  printf '%s\n' "${COMPREPLY[@]}"
}

# expect_words FILE: it has each of the words on stdin.
expect_words() {
  local missing
  sort -u >wanted.txt
  [[ -s wanted.txt ]] || fail "nothing to look for in $1"
  missing=$(sed 's/\\-/-/g; s/\\f[BIRP]/ /g' "$1" | grep -oE '[A-Za-z0-9_-]+' | sort -u |
    comm -13 - wanted.txt)
  [[ -z $missing ]] || fail "$1 lacks: $missing"
}

completion_offers_every_command_and_option() {
  local command
  completions '' >offered.txt
  expect_words offered.txt <<<"$commands"
  for command in $commands; do
    diff <(options_of "$command") <(completions "$command" --) || fail "options of $command"
  done
  [[ $(completions rec) == record ]] || fail "'rec' is not completed"
  [[ $(completions top --names '') == $'short\nfull' ]] || fail "the choices of --names are wrong"
  [[ -z $(completions top --binary '') ]] || fail "a file's name is not left to the shell"
  [[ -z $(completions record -- ls --) ]] || fail "the program's options are taken for ours"
}

page_1_says_what_help_says() {
  "$SRCDIR/scripts/manual-commands" "$cpuprof" | diff "$SRCDIR/man/cpuprof.1" - ||
    fail "write the page again with scripts/manual-commands"
  for command in $commands; do options_of "$command"; done | expect_words "$SRCDIR/man/cpuprof.1"
}

page_3_has_every_function() {
  cat "$SRCDIR"/include/cpuprof.h "$SRCDIR"/include/cpuprof/*.h | grep -E '^[a-z]' |
    grep -oE 'cpuprof_[a-z_]+\(' | tr -d '(' | expect_words "$SRCDIR/man/cpuprof.3"
}

page_7_has_every_variable() {
  grep -ohE 'CPUPROFILE[A-Z_]*' "$SRCDIR"/docs/{environment,production}.md | grep -v '_$' |
    expect_words "$SRCDIR/man/cpuprof.7"
}

every_file_has_the_commands_version() {
  local version file
  version=$("$cpuprof" --version | cut -d' ' -f2)
  grep -qF "AC_INIT([cpuprof], [$version])" "$SRCDIR/configure.ac" ||
    fail "configure.ac is not of version $version"
  for file in "$SRCDIR"/{ChangeLog,debian/changelog,man/cpuprof.[137]}; do
    head -n 1 "$file" | grep -qwF "$version" || fail "$file is not of version $version"
  done
}

# The names by which links reach the headings of a page.
anchors_of() { sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

every_link_leads_to_a_file_and_a_heading() {
  local page link file
  for page in "$SRCDIR"/README.md "$SRCDIR"/docs/*.md; do
    while read -r link; do
      file=${page%/*}/${link%%#*}
      [[ $link != '#'* ]] || file=$page
      [[ -e $file ]] || fail "$page: no file for $link"
      [[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <<<"$(anchors_of "$file")" ||
        fail "$page: no heading for $link"
    done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d ']()')
  done
}

run_tests completion_offers_every_command_and_option page_1_says_what_help_says \
  page_3_has_every_function page_7_has_every_variable every_file_has_the_commands_version \
  every_link_leads_to_a_file_and_a_heading
