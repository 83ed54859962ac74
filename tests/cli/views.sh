#!/usr/bin/env bash
# User and kernel time, short names, --no-inlines, --by, list --asm, and the power of diff's gate.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

readonly HOST=$SCRATCH/modes_host
$CC -O2 -g -I"$SRCDIR/tests" -o "$HOST" "$SRCDIR/tests/cli/modes_host.c"

cpuprof() { timeout 120 "$BUILDDIR/cpuprof" "$@"; }

# field ROW FIELD ARGUMENT...: from top's JSON.
field() { cpuprof top --json "${@:3}" | sed -n "s/.*\"name\": \"$1\".*\"$2\": \([0-9]*\).*/\1/p"; }

# expect_kernel FUNCTION FILE LEAST MOST: in percent of its total.
expect_kernel() {
  local percent=$((100 * $(field "$1" kernel_total "$2") / $(field "$1" total "$2")))
  ((percent >= $3 && percent <= $4)) || fail "$1 is $percent% in the kernel in $2, not $3 to $4"
}

each_clock_tells_kernel_time_from_user_time() {
  local way counted
  for way in timer:100 timer:1000 auto:1000; do
    CPUPROFILE_CLOCK=${way%:*} cpuprof record -F "${way#*:}" -o p -- \
      "$HOST" 300 touch compute fill_fresh fill_warm >stdout 2>stderr
    counted=$(printed kernel)
    expect_kernel main p $((counted - 10)) $((counted + 10))
    expect_kernel touch p 50 100
    expect_kernel fill_fresh p 50 100
    expect_kernel compute p 0 10
    expect_kernel fill_warm p 0 10
  done
  expect_match ' kernel  function$' stderr
  cpuprof top p >table
  expect_match '%  +[5-9][0-9]\.[0-9]%  touch$|100.0%  touch$' table
  cpuprof tree p | grep -A 1 ' touch$' >table
  expect_match ' \[kernel\]$' table
  cpuprof flame p -o p.svg
  expect_match '\[kernel\]' p.svg
  cpuprof convert p -o p.folded
  if grep -F '[kernel]' p.folded; then fail "a file of data has the graphs' leaf"; fi
  (($(field main kernel_total p) == $(field main total p --label mode=kernel))) || fail "the label"
  (($(field kernel self p --by mode) >= $(field main kernel_total p))) || fail "--by mode"
}

an_inlined_leaf_comes_with_its_holder() {
  cpuprof record -o p -- "$HOST" 150 compute >stdout 2>stderr
  expect_match ' inlined_step \(inlined in compute\)$' stderr
  [[ -z $(field inlined_step self p --no-inlines) ]] || fail "--no-inlines shows the inlined call"
  (($(field compute self p --no-inlines) == $(field compute self p) + $(field inlined_step self p))) ||
    fail "the holder lacks the inlined call's time"
}

names_are_short_for_people_and_full_in_data() {
  local long='ns::Table<std::basic_string<char>, ns::Row>::insert'
  printf '%s\n' "main;$long 30" 'main;sort<Point> 20' 'main;sort<Lines> 10' >p.folded
  cpuprof top p.folded >table
  expect_match '30 +50.0%  ns::Table<\.\.\.>::insert$' table
  expect_match '20 +33.3%  sort<Point>$' table
  for output in t.txt t.svg; do
    cpuprof convert p.folded -o $output
    expect_match 'ns::Table(<|&#60;)\.\.\.' $output
  done
  for arguments in '--names full' --json '--focus Table<...>::insert --names full'; do
    # shellcheck disable=SC2086 # several words
    cpuprof top $arguments p.folded | grep -qF "$long" || fail "no full name with $arguments"
  done
  cpuprof convert p.folded --format folded -o - | grep -qF "$long" || fail "data has a short name"
  cpuprof diff p.folded p.folded >table
  expect_match ' ns::Table<\.\.\.>::insert$' table
  cpuprof list 'ns::Table<...>::insert' p.folded >table
  expect_match '30 +50.0%  ns::Table' table
  expect_failure 'short or full' cpuprof top --names tiny p.folded
}

# At this rate, most of a brief process's time has no sample.
the_summary_and_top_agree_on_brief_processes() {
  local summary
  CPUPROFILE_CLOCK=timer cpuprof record -F 20 -o p -- \
    sh -c "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do '$HOST' 2 compute; done" >stdout 2>stderr
  summary=$(awk '/ modes_host \(12 processes\)$/ { print $1, $2, $3 }' stderr)
  cpuprof top --by process p >table
  [[ -n $summary && $summary == "$(awk '$NF == "modes_host" { print $1, $2, $3 }' table)" ]] ||
    fail "they differ: $(cat stderr table)"
}

rows_stand_for_what_by_says() {
  cpuprof record -o p -- sh -c "'$HOST' 60 compute; '$HOST' 180 fill_warm secret; :" >stdout 2>stderr
  expect_match ' modes_host \(2 processes\)$' stderr
  expect_match 'top --by command_line' stderr
  cpuprof top --by command_line -n 1 p >table
  expect_match 'total% .* command_line$' table
  expect_match 'modes_host 180 fill_warm secret$' table
  (($(field modes_host self p --by process) >= $(field main total p))) || fail "--by process"
  (($(field modes_host total p --by module) >= $(field main total p))) || fail "--by module"
  (($(field 'libc.so.6' self p --by module) > $(field modes_host self p --by module))) ||
    fail "memset's time is not libc's"
  (($(field '.*modes_host.c' self p --by file) >= $(field inlined_step self p))) || fail "--by file"
  cpuprof diff p p --by thread >table
  expect_match '0.0% ~ modes_host$' table
  cpuprof tree --by process --depth 2 p >table
  expect_match '%  modes_host$' table
  expect_failure "no sample has the label 'tenant'.* process" cpuprof top --by tenant p
  expect_failure 'use --by with top' cpuprof list --by file compute p
  cpuprof record --no-arguments -o q -- "$HOST" 30 compute secret >stdout 2>stderr
  if gzip -dc <q | grep -qa secret; then fail "--no-arguments has kept them"; fi
}

a_long_command_line_keeps_both_ends() {
  cpuprof record -o p -- "$HOST" 30 compute "$(printf 'x%.0s' {1..5000})" last.c >stdout 2>stderr
  cpuprof top --by command_line p >table
  expect_match '30 compute x+ \.\.\. x+ last\.c$' table
}

instructions_stand_between_their_lines() {
  require objdump
  cpuprof record -o p -- "$HOST" 150 touch >stdout 2>stderr
  cpuprof list --asm touch p >table
  expect_match 'modes_host.c:[0-9]+  \(\(volatile char' table
  grep -A 3 'modes_host.c:[0-9]*  ((volatile char' table >store
  expect_match ' [3-9][0-9]\.[0-9]% .*: +(movb|strb) ' store
  expect_match '% +[0-9a-f]+: +(call|bl) .*munmap' table
  expect_failure binutils env PATH=/nowhere "$BUILDDIR/cpuprof" list --asm touch p
  cp "$HOST" moved
  cpuprof record -o q -- ./moved 50 touch >stdout 2>stderr
  mv moved elsewhere
  expect_failure 'name a copy with --binary' cpuprof list --asm touch q
  cpuprof list --asm touch q --binary elsewhere >table
  expect_match ': +(movb|strb) ' table
}

a_gate_says_what_it_cannot_see() {
  echo 'main;work 120' >old
  echo 'main;work 150' >new
  cpuprof diff old new --fail-above 10 >stdout 2>stderr
  expect_match 'with 120 samples, growth of the total .* above 59%, not 10%: record 28 times as long' stderr
  echo 'main;work 3400' >old
  cpuprof diff old old --fail-above 10 >stdout 2>stderr
  expect_silence
  # At that length, a growth of just over the limit shows even if it comes out a little low.
  echo 'main;work 3745' >new
  expect_failure 'the total grew' cpuprof diff old new --fail-above 10
}

run_tests each_clock_tells_kernel_time_from_user_time an_inlined_leaf_comes_with_its_holder \
  names_are_short_for_people_and_full_in_data rows_stand_for_what_by_says \
  the_summary_and_top_agree_on_brief_processes a_long_command_line_keeps_both_ends \
  instructions_stand_between_their_lines a_gate_says_what_it_cannot_see
