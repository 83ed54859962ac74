#!/usr/bin/env bash
# top, tree and convert, and the options that the commands share, on profiles written by hand.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require python3
PATH=$BUILDDIR:$PATH

readonly STACKS=$SCRATCH/stacks.folded CPU=$SRCDIR/tests/fixtures/cpu.prof
printf '%s\n' 'main;walk;walk;leaf 50' 'main;walk 30' 'main;operator();leaf 15' '[lost] 5' >"$STACKS"

# expect_top 'TOTAL NAME=SELF/TOTAL...' ARGUMENT...
expect_top() {
  local got
  got=$(cpuprof top --json "${@:2}" | python3 -c 'import json, sys
top = json.loads(sys.stdin.buffer.read().decode())
print(top["total"], *(ascii("{name}={self}/{total}".format(**f))[1:-1] for f in top["functions"]))')
  [[ $got == "$1" ]] || fail "top ${*:2} gave '$got', not '$1'"
}

# expect_status STATUS PATTERN ARGUMENT...
expect_status() {
  local status=0
  cpuprof "${@:3}" >out 2>&1 || status=$?
  ((status == $1)) || fail "'${*:3}' gave status $status: $(cat out)"
  expect_match "$2" out
}

# on_terminal COMMAND...: prints what it wrote to a terminal.
on_terminal() { TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" </dev/null; }

top_counts_recursion_once() {
  expect_top '100 leaf=65/65 walk=30/80 [lost]=5/5 main=0/95 operator()=0/15' "$STACKS"
  expect_top '100 main=0/95 walk=30/80' --cum "$STACKS" -n2
  expect_status 0 '^ +65 +65.0% +65 +65.0% +leaf$' top "$STACKS"
}

files_and_standard_input_merge() {
  gzip -c "$STACKS" | expect_top '200 leaf=130/130' -n 1 - "$STACKS"
  expect_status 0 'samples: 8 taken' top "$CPU" "$CPU"
}

unlike_profiles_use_the_types_they_share() {
  expect_status 0 'those they share: samples/count$' top "$CPU" "$SRCDIR/tests/fixtures/wall.prof"
  printf 'heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x10\n' >heap
  expect_status 1 'cannot merge heap.*no sample type in common' top "$CPU" heap
}

a_type_is_chosen_by_name() {
  expect_status 0 '^Total cpu: 90.76 ms' top "$CPU"
  expect_top '4 stir=4/4' --type samples -n 1 "$CPU"
  expect_status 1 "no sample type 'heap'; it has samples/count, cpu/nanoseconds" top --type heap "$CPU"
}

filters_keep_whole_stacks() {
  expect_top '15 leaf=15/15 main=0/15 operator()=0/15' --focus 'operator()' "$STACKS"
  expect_top '5 [lost]=5/5' --focus '[lost]' "$STACKS"
  expect_top '30 walk=30/30 main=0/30' --focus '^wa.k$' --ignore leaf "$STACKS"
  expect_status 0 'kept 20.0% of 100' top --ignore walk "$STACKS"
  expect_status 0 'no sample passes' top --focus absent "$STACKS"
}

threads_and_labels_filter() {
  printf '%s 1 1.0: 1 cycles:\n\t10 %s (/x)\n\n' reader parse writer flush writer flush >perf.txt
  expect_top '2 flush=2/2' --type samples --thread ^wri perf.txt
  expect_top '1 parse=1/1' --type samples --label thread=reader perf.txt
  expect_top '3 flush=2/2 parse=1/1' --type samples --label thread=reader --label thread=writer perf.txt
  expect_top '0' --label thread=reader --label tenant perf.txt
}

the_tree_goes_both_ways() {
  cpuprof tree "$STACKS" | tail -n +4 | cut -c43- | paste -sd, >down
  expect_match '^main,  walk,    walk,      leaf,  operator\(\),    leaf,\[lost\]$' down
  cpuprof tree --inverted --depth 2 --min-percent 10 "$STACKS" >up
  tail -n +4 up | cut -c43- | paste -sd, >names
  expect_match '^leaf,  walk,  operator\(\),walk,  main,' names
  expect_match 'Branches hidden: 3' up
}

names_stay_text() {
  printf 'main;a\033[2J"\\\xff\xc2\x9b 1\n' | cat "$STACKS" - >odd.folded
  expect_top '1 a\x1b[2J"\\\ufffd\x9b=1/1 main=0/1' --focus 2J odd.folded
  { cpuprof top odd.folded && cpuprof tree odd.folded && cpuprof list 2J odd.folded; } >shown
  if grep -q $'[\033\x9b]' shown; then fail "a control character reached the terminal"; fi
}

colour_and_progress_need_a_terminal() {
  NO_COLOR='' on_terminal cpuprof top "$STACKS" >coloured
  expect_match $'\033\\[31m' coloured
  NO_COLOR=1 on_terminal cpuprof top "$STACKS" >plain
  if grep -q $'\033\\[[0-9]*m' plain; then fail "colour despite NO_COLOR"; fi
  mkfifo slow
  : >waited
  # The profile arrives only once the progress line has.
  # shellcheck disable=SC2016
  timeout 60 bash -c 'until grep -q Reading waited; do sleep 0.1; done; cat "$0" >slow' "$STACKS" &
  PYTHONUNBUFFERED=1 on_terminal timeout 60 cpuprof top slow >>waited
  wait $! || fail "no progress was shown"
  expect_match 'Reading slow\.\.\. [0-9]+ s' waited
}

a_closed_pipe_is_quiet_and_a_full_disk_fails() {
  seq -f 'function_%g 1' 20000 >many.folded
  cpuprof top -n 0 many.folded 2>errors | head -n 1 >/dev/null || fail "a closed pipe is a failure"
  [[ ! -s errors ]] || fail "$(cat errors)"
  local status=0
  cpuprof top "$STACKS" >/dev/full 2>errors || status=$?
  ((status == 1)) || fail "status $status on a full disk"
  expect_match 'No space left' errors
  expect_status 1 'No space left' convert "$STACKS" -o /dev/full
}

mistakes_have_their_status() {
  expect_status 0 '^cpuprof [0-9.]+$' --version
  local command
  for command in top tree list convert; do
    expect_status 0 "^  $command " --help
    expect_status 0 '--focus PATTERN' "$command" --help
    expect_status 2 "Usage: cpuprof $command" "$command"
  done
  expect_status 2 "unknown command 'tops'" tops
  expect_status 2 "unknown option '--fast'" top "$STACKS" --fast
  expect_status 2 'needs a value' top "$STACKS" -n
  expect_status 2 'whole number' top -n few "$STACKS"
  expect_status 2 'unknown format' convert "$STACKS" -o - --format png
  expect_status 1 'absent.*No such file' top absent
}

convert_writes_every_format() {
  local extension
  for extension in prof zst folded speedscope.json; do
    cpuprof convert "$CPU" -o "out.$extension"
    expect_status 0 ' 75.8% .* stir$' top "out.$extension"
  done
  cpuprof convert "$CPU" -o out.cpuprofile
  expect_status 0 ' 75.8% .* stir$' top --type wall out.cpuprofile
  for extension in txt svg html; do
    cpuprof convert -o "out.$extension" "$CPU"
    expect_match stir "out.$extension"
  done
  expect_match '<svg' out.svg
  expect_status 0 '^main;walk 30$' convert "$STACKS" -o - --format folded
}

pprof_opens_what_convert_writes() {
  require go
  cpuprof convert "$STACKS" "$STACKS" --ignore lost -o stacks.prof
  pprof -top stacks.prof >top
  expect_match '^ +60 .* 160 .* walk$' top
  cpuprof convert "$CPU" "$CPU" -o twice.prof
  pprof -top twice.prof >top
  expect_match '137.61ms .* stir' top
}

# A stand-in for three processes leaves its files where record's library would.
reasons_for_missing_samples_reach_every_report() {
  python3 - "$CPU" <<'END'
import gzip, sys
profile = gzip.open(sys.argv[1]).read()
def varint(at):
    value = shift = 0
    while True:
        value |= (profile[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if profile[at - 1] < 128:
            return value, at
at = strings = 0
while at < len(profile):
    key, at = varint(at)
    value, at = varint(at)
    at += value if key & 7 == 2 else 0
    strings += key >> 3 == 6
for pid, thread in enumerate(["worker", "worker", "other"]):
    text = b'not sampled: thread "%s": it blocks SIGPROF' % thread.encode()
    comment = bytes([0x32, len(text)]) + text + bytes([0x68, strings & 127 | 128, strings >> 7])
    open("cpu-%d.pb.gz" % (pid + 1), "wb").write(gzip.compress(profile + comment))
END
  cpuprof convert cpu-*.pb.gz -o all.prof
  cpuprof top all.prof >top.txt
  cpuprof tree all.prof >tree.txt
  cpuprof list stir all.prof >list.txt
  cpuprof diff "$CPU" all.prof >difference
  cpuprof flame all.prof -o all.svg
  cpuprof flame all.prof -o all.html
  local report thread
  for report in top.txt tree.txt list.txt difference all.svg all.html; do
    for thread in worker other; do
      [[ $(grep -oE "not sampled: thread [^ ]*${thread}[^ ]*: it blocks" $report | wc -l) == 1 ]] ||
        fail "$report does not name $thread once"
    done
  done
  [[ $(grep -c '^samples: ' top.txt) == 1 ]] || fail "the qualities are not summed: $(cat top.txt)"
}

run_tests reasons_for_missing_samples_reach_every_report \
  top_counts_recursion_once files_and_standard_input_merge \
  unlike_profiles_use_the_types_they_share a_type_is_chosen_by_name filters_keep_whole_stacks \
  threads_and_labels_filter the_tree_goes_both_ways names_stay_text \
  colour_and_progress_need_a_terminal a_closed_pipe_is_quiet_and_a_full_disk_fails \
  mistakes_have_their_status convert_writes_every_format pprof_opens_what_convert_writes
