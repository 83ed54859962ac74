#!/usr/bin/env bash
# The command hides the frames that a pprof file's drop_frames and keep_frames ask it to.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require python3
PATH=$BUILDDIR:$PATH

cat >write.py <<'SCRIPT'
"""Writes a pprof file from DROP KEEP STACK..., where '>' joins the calls inlined in one location."""
import sys

def varint(n):
    return bytes([n & 127 | 128]) + varint(n >> 7) if n > 127 else bytes([n])

def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value

stacks = [stack.split(";") for stack in sys.argv[3:]]
places = sorted({place for stack in stacks for place in stack})
names = sorted({name for place in places for name in place.split(">")})
strings = ["", "samples", "count", *sys.argv[1:3], *names]
out = field(1, field(1, 1) + field(2, 2))
out += b"".join(field(6, text.encode()) for text in strings)
out += field(7, strings.index(sys.argv[1])) + field(8, strings.index(sys.argv[2]))
for name in names:
    out += field(5, field(1, names.index(name) + 1) + field(2, strings.index(name)))
for index, place in enumerate(places, 1):
    lines = (field(4, field(1, names.index(name) + 1)) for name in place.split(">")[::-1])
    out += field(4, field(1, index) + field(3, index * 16) + b"".join(lines))
for stack in stacks:
    out += field(2, b"".join(field(1, places.index(p) + 1) for p in stack[::-1]) + field(2, 1))
sys.stdout.buffer.write(out)
SCRIPT

# expect_stacks EXPECTED DROP KEEP STACK...
expect_stacks() {
  python3 "$SCRATCH/write.py" "${@:2}" >in.prof
  cpuprof convert in.prof -o out.folded 2>errors
  [[ $(paste -sd'|' out.folded) == "$1" ]] || fail "${*:2}: $(cat out.folded errors)"
}

a_match_goes_with_its_callees() {
  expect_stacks 'main;f 3|main;mallocs 1|malloc;g 1' 'malloc|operator new(\[\])?' '' \
    'main;f;malloc;brk' 'main;f' 'main;f;operator new[](unsigned long);g;malloc' 'main;mallocs' \
    'malloc;g;malloc'
}

keep_frames_wins() {
  expect_stacks 'main 1|main;rt.panic 1' 'rt\..*' 'rt\.panic' 'main;rt.gc' 'main;rt.panic;rt.print'
}

an_inlined_match_leaves_its_caller() {
  expect_stacks 'main;f 2' 'new' '' 'main;f>new>grow;brk' 'main;f;new>grow'
}

patterns_have_the_syntax_of_go() {
  expect_stacks 'main 2|main;tc_d 1' '(?:tc|je)_\d+?|a[\w\]-]\<' '' 'main;tc_12' 'main;tc_d' 'main;a]<'
}

a_bad_pattern_hides_nothing() {
  expect_stacks 'main;f 1' 'f|(' '' 'main;f'
  expect_match 'all frames are shown.*not a pattern' errors
}

run_tests a_match_goes_with_its_callees keep_frames_wins an_inlined_match_leaves_its_caller \
  patterns_have_the_syntax_of_go a_bad_pattern_hides_nothing
