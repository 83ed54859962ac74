#!/usr/bin/env bash
# Different functions have different names in every report, and one function has one name.
# shellcheck source=tests/symbols/symbols.sh
source "$SRCDIR/tests/symbols/symbols.sh"
require g++ nm /usr/bin/python3

cpuprof() { timeout 60 "$BUILDDIR/cpuprof" "$@"; }

# sample_all BINARY [FUNCTION]: writes all.prof and all.folded, with a sample at every byte of code.
sample_all() {
  /usr/bin/python3 -B "$HERE/addresses.py" all "$1" bare.prof "${@:2}"
  cpuprof convert bare.prof -o all.prof
  cpuprof convert all.prof -o all.folded
}

line_of() { grep -n -m 1 -F "$1" "$HERE/scopes.cc" | cut -d: -f1; }

scopes_are_kept() {
  local name
  g++ -O2 -g -Wl,--build-id "$@" "$HERE/scopes.cc" -o program
  sample_all program
  for name in Parser Writer 'Box<char>' 'Box<int>'; do
    expect_match "^main;\\(anonymous namespace\\)::$name::run " all.folded
  done
  expect_match '^main;shop::run ' all.folded
  expect_match '^main;plain ' all.folded
  expect_match '^shop::sell;shop::sell(\(int\))?::Local::run ' all.folded
  for name in first second; do
    expect_match ";shop::sell(\\(int\\))?::\\{lambda at $(line_of "auto $name"):[0-9]+\\}::operator\\(\\) " \
      all.folded
  done
  for name in int char; do
    expect_match "^main;shop::step \\(line $(line_of "step($name")\\) " all.folded
  done
}

dwarf_5() { scopes_are_kept; }
dwarf_4_with_type_units() { scopes_are_kept -gdwarf-4 -fdebug-types-section; }
lto() { scopes_are_kept -flto; }
split_dwarf() { scopes_are_kept -gsplit-dwarf; }

expect_both_overloads() {
  expect_match 'shop::scale\(int\)' "$1"
  expect_match 'shop::scale\(double\)' "$1"
}

overloads_are_apart_in_every_report() {
  local report
  g++ -O2 -g -Wl,--build-id "$HERE/scopes.cc" -o program
  sample_all program
  cpuprof top -n 0 all.prof >top.txt
  cpuprof tree all.prof >tree.txt
  cpuprof list shop::scale all.prof >list.txt
  cpuprof flame all.prof -o flame.svg
  cpuprof convert all.prof --ignore 'shop::scale' -o fewer.prof
  cpuprof diff -n 0 fewer.prof all.prof >diff.txt
  for report in all.folded top.txt tree.txt list.txt flame.svg diff.txt; do
    expect_both_overloads "$report"
  done
  cpuprof list 'shop::scale(int)' all.prof >one.txt
  if grep 'shop::scale(double)' one.txt; then fail "it lists the other overload too"; fi
  if gzip -dc all.prof | grep -a 'scale('; then fail "the pprof file has lost its plain names"; fi
}

# gcc splits glibc's read in two, and inlines one part into the other.
a_function_that_was_split_is_one_frame() {
  local libc
  libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
  [[ -e /usr/lib/debug/$(build_id_path "$libc") ]] || skip "it needs libc's debug file"
  sample_all "$libc" read
  expect_match '^read[ ;]' all.folded
  if grep -E '__GI_|;[_a-z]*read ' all.folded; then fail "read has a second frame"; fi
}

run_all dwarf_5 dwarf_4_with_type_units lto split_dwarf overloads_are_apart_in_every_report \
  a_function_that_was_split_is_one_frame
