#!/usr/bin/env bash
# The command fetches debug files from a debuginfod server, and the library never does.
#
# The server listens on every interface, so the test runs in a network namespace that has only
# loopback.
if [[ ${1-} != isolated ]] && unshare -rn true 2>/dev/null; then
  exec unshare -rn bash "$0" isolated
fi
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
[[ ${1-} == isolated ]] || skip "no network namespace can be made"
require debuginfod curl dwz objcopy python3 readelf strip
PATH=$BUILDDIR:$PATH
export no_proxy='*'
readonly SERVER=http://127.0.0.1:8002 SILENT=http://127.0.0.1:8003 CLOSED=http://127.0.0.1:8004

cat >spin.c <<'SOURCE'
#include <stdio.h>
#include <time.h>
volatile unsigned sink;
static inline __attribute__((always_inline)) void stir(int i) { sink += i; }
static __attribute__((noinline)) void spin(void) {
  for (int i = 0; i < 1000000; i++) stir(i);
}
int main(void) {
  while (clock() < CLOCKS_PER_SEC / 10) spin();
  char line[4096];
  for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);) fputs(line, stdout);
}
SOURCE
# As in Debian's packages, dwz moves the name of the inlined function into a shared file.
mkdir served
$CC -gdwarf-4 -O1 -Wl,--build-id spin.c -o full
$CC -gdwarf-4 -O2 -Wl,--build-id spin.c -o other
dwz -m served/shared.debug -M /absent/shared.debug full other
objcopy --only-keep-debug full served/spin.debug
strip full -o stripped
readonly STRIPPED=$SCRATCH/stripped BARE=$SCRATCH/bare.prof

python3 -c '
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))'
DEBUGINFOD_CACHE_PATH=$SCRATCH/server timeout -k 1 300 debuginfod -F -d :memory: -p 8002 served 2>server.log >&2 &
servers=($!)
timeout 300 python3 -c '
import signal, socket
listener = socket.create_server(("127.0.0.1", 8003))
open("listening", "w").close()
signal.pause()' &
servers+=($!)
trap 'kill "${servers[@]}"; wait; rm -rf "$SCRATCH"' EXIT

is_served() {
  curl -sf -o /dev/null "$SERVER/buildid/$(readelf -n "$1" 2>&1 | awk '/Build ID/ { print $3 }')/debuginfo"
}
until is_served stripped && is_served served/shared.debug && [[ -e listening ]]; do
  ((SECONDS < 120)) || fail "the server did not start: $(cat server.log)"
  sleep 0.1
done

# with URL COMMAND...: runs it with that server, and a cache in the working folder.
with() { DEBUGINFOD_URLS=$1 DEBUGINFOD_CACHE_PATH=$PWD/cache timeout 120 "${@:2}"; }

with $SERVER env LD_PRELOAD="$LIBRARY" CPUPROFILE="$BARE" "$STRIPPED" >/dev/null

the_library_fetches_nothing() {
  [[ ! -e $SCRATCH/cache ]] || fail "the library used the cache"
  cpuprof top "$BARE" >table 2>errors
  expect_match 'stripped\+0x' table
}

a_report_gets_names_and_inlined_calls() {
  with $SERVER cpuprof convert "$BARE" -o out.folded 2>errors
  expect_match 'main;spin;stir ' out.folded
  [[ ! -s errors ]] || fail "$(cat errors)"
}

a_report_needs_no_binary() {
  cp "$STRIPPED" gone
  timeout 120 cpuprof record -o gone.prof ./gone >/dev/null 2>&1
  rm gone
  with $SERVER cpuprof convert gone.prof -o out.folded
  expect_match 'main;spin' out.folded
}

record_stores_the_names_and_leaves_the_program_alone() {
  with $SERVER cpuprof record -o cpu.prof "$STRIPPED" >maps 2>summary
  expect_match '% +(spin|stir \(inlined in spin\))$' summary
  expect_match libcpuprof maps
  if grep -E 'lib(debuginfod|curl)' maps; then fail "the program loaded the client"; fi
  cpuprof convert cpu.prof -o out.folded
  expect_match 'main;spin' out.folded
}

a_silent_server_costs_only_the_limit() {
  DEBUGINFOD_MAXTIME=1 with $SILENT cpuprof top "$BARE" >table 2>errors
  expect_match 'stopped fetching debug files after 1 s, at that of stripped' errors
  expect_match 'stripped\+0x' table
  with $SERVER cpuprof top "$BARE" >table
  expect_match '% +spin$' table
}

ctrl_c_at_the_progress_line_keeps_the_recording() {
  TERM=xterm DEBUGINFOD_MAXTIME=0 with $SILENT python3 "$SRCDIR/tests/cli/on_terminal.py" \
    --after 'Fetching 1/' cpuprof record -o cpu.prof "$STRIPPED" >shown
  expect_match 'stopped fetching debug files at that of stripped: Interrupted' shown
  cpuprof top cpu.prof >table 2>errors
  expect_match 'stripped\+0x' table
}

failures_are_explained() {
  with $CLOSED cpuprof top "$BARE" >table 2>errors
  expect_match 'cannot fetch the debug file of stripped.*refused' errors
  : >libdebuginfod.so.1
  LD_LIBRARY_PATH=$PWD with $SERVER cpuprof top "$BARE" >table 2>errors
  expect_match 'DEBUGINFOD_URLS is ignored.*install libdebuginfod1' errors
  expect_match 'stripped\+0x' table
  LD_LIBRARY_PATH=$PWD with $SERVER cpuprof doctor >findings
  expect_match 'DEBUGINFOD_URLS is ignored' findings
}

run_tests the_library_fetches_nothing a_report_gets_names_and_inlined_calls \
  a_report_needs_no_binary record_stores_the_names_and_leaves_the_program_alone \
  a_silent_server_costs_only_the_limit ctrl_c_at_the_progress_line_keeps_the_recording \
  failures_are_explained
