#!/usr/bin/env bash
# cpuprof record -p beside perf record --call-graph dwarf, both at 1,000 Hz. SOAK_SECONDS is the
# length of the run with 1,000 threads, and PARTS picks some of the parts.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"
# shellcheck source=tests/truth/measure.sh
source "$SRCDIR/tests/truth/measure.sh"

: "${SOAK_SECONDS:=600}" "${PARTS:=truth servers cost threads}"
readonly CPUPROF=$BUILDDIR/cpuprof SERVER_SECONDS=10
POSTGRES=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' || command -v initdb || true)" | tail -n 1)
user=()
((EUID != 0)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
chmod 777 .

perf record -N -e task-clock -o perf.data true >/dev/null 2>&1 || fail "install linux-perf for the peer"

# limit WHAT FIGURE at-most|at-least TARGET
limit() {
  local verdict=met
  if [[ $3 == at-most ]] && exceeds "$2" "$4" || { [[ $3 == at-least ]] && exceeds "$4" "$2"; }; then
    verdict=MISSED missed=1
  fi
  printf '  %-44s %8s, target %s %s: %s\n' "$1" "$2" "${3/-/ }" "$4" $verdict
}

ms_since() { awk -v from="$1" -v now="$EPOCHREALTIME" 'BEGIN { print (now - from) * 1000 }'; }

part_truth() {
  make -s -C "$BUILDDIR" tests/truth/truth
  echo "Attached as an ordinary user: percent misplaced, the median of three 4 s runs"
  for scenario in split threads kernel; do
    limit "$scenario, perf" "$(for _ in 1 2 3; do attached_error $scenario 4; done | sort -n | sed -n 2p)" at-most 4
    limit "$scenario, ptrace" "$(for _ in 1 2 3; do
      attached_error $scenario 4 CPUPROFILE_CLOCK=timer
    done | sort -n | sed -n 2p)" at-most 7
  done
}

# The shares of self time, as lines of "percent name".
self_shares() {
  "$CPUPROF" top --json "$1" | python3 -c 'import json, sys
table = json.load(sys.stdin)
for row in table["functions"]:
    print(100 * row["self"] / table["total"], row["name"])'
}

# The two profilers pick different ones of a libc function's names, and of a clone's.
without_aliases() { sed -E 's/ (__GI_)?_*(libc_)?/ /; s/memcpy/memmove/; s/([a-z])[.@].*/\1/'; }

# compare NAME PID: both profilers sample the same seconds of a server under load.
compare() {
  local pids stopped ours theirs
  pids=$({ echo "$2"; pgrep -P "$2" || true; } | paste -sd,)
  perf record -N -q -e task-clock -F 1000 -p "$pids" -o perf.data -- sleep $SERVER_SECONDS &
  quietly "$CPUPROF" record -p "$2" --duration $SERVER_SECONDS -o ours.prof -o ours.folded
  wait $!
  limit "$1: percent of whole stacks" "$(awk '!/^\[unsampled/ { all += $NF } !/^\[/ { whole += $NF }
    END { printf "%.2f", 100 * whole / all }' ours.folded)" at-least 98
  awk -v name="$1" '{ all += $NF } /^\[unsampled/ { ns += $NF }
    END { printf "  %-44s %8.2f\n", name ": percent of time without samples", 100 * ns / all }' ours.folded
  perf report -i perf.data --stdio --no-children --sort sym -q 2>/dev/null |
    awk '$3 !~ /^0x/ && NF > 2 { print $1 + 0, $3 }' | without_aliases >perf.shares
  self_shares ours.prof | without_aliases >ours.shares
  limit "$1: widest gap in perf's ten hottest" "$(awk 'FILENAME == ARGV[1] { ours[$2] += $1; next }
    FNR <= 10 { gap = $1 - ours[$2]; gap = gap < 0 ? -gap : gap; most = gap > most ? gap : most }
    END { printf "%.2f", most }' ours.shares perf.shares)" at-most 2

  for _ in $(rounds); do
    "$CPUPROF" record -p "$2" -o ours.prof 2>errors &
    sleep 5
    stopped=$EPOCHREALTIME
    kill -TERM $! && wait $!
    quietly "$CPUPROF" top ours.prof
    ours=$(ms_since "$stopped")
    perf record -N -q -e task-clock -F 1000 --call-graph dwarf -p "$pids" -o perf.data -- sleep 5
    stopped=$EPOCHREALTIME
    quietly perf report -i perf.data --stdio
    theirs=$(ms_since "$stopped")
    echo "$ours $theirs" >>answer
    echo "$(du -k --apparent-size ours.prof | cut -f1) $(du -k --apparent-size perf.data | cut -f1)" >>size
  done
  verdict "$1: file" size KB x 0.05
  verdict "$1: from the end to the table" answer ms x 0.2
}

part_servers() {
  local load server
  [[ -x $POSTGRES/initdb ]] || fail "install postgresql"
  echo "Servers under load, on unix sockets"
  "${user[@]}" "$POSTGRES/initdb" -A trust -U bench -D database >/dev/null
  timeout 1800 "${user[@]}" "$POSTGRES/postgres" -D database -k "$PWD" -h '' -F 2>postgres.log &
  server=$!
  until "$POSTGRES/pg_isready" -q -h "$PWD"; do sleep 0.1; done
  "$POSTGRES/pgbench" -i -q -s 5 -h "$PWD" -U bench postgres 2>/dev/null
  "$POSTGRES/pgbench" -c 4 -T 1800 -h "$PWD" -U bench postgres >/dev/null 2>&1 &
  load=$!
  sleep 2
  compare PostgreSQL "$(head -n 1 database/postmaster.pid)"
  kill $load $server && wait

  timeout 1800 redis-server --port 0 --unixsocket redis.socket --pidfile redis.pid --save '' >/dev/null &
  server=$!
  until [[ -S redis.socket ]]; do sleep 0.1; done
  timeout 1800 redis-benchmark -s redis.socket -t set,get,lpush,lrange_100 -r 100000 -n 30000 -l -q >/dev/null &
  load=$!
  compare redis "$(<redis.pid)"
  kill $load $server && wait
}

# interrupted_ms KIB RECORDER...: with the recorder attached by -p.
interrupted_ms() {
  rm -f gate && mkfifo gate
  (read -r _ <gate && exec ./interrupted "$1") &
  "${@:2}" -p $! >/dev/null 2>&1 &
  sleep 0.5
  echo >gate
  wait
}

# perf's default copy of 8 KiB would cut the deeper stack short, so that has a second comparison.
part_cost() {
  local perf=(perf record -N -e task-clock -F 1000 -o perf.data --call-graph) ours
  $CC -O2 -o interrupted "$SRCDIR/bench/interrupted.c"
  echo "The time for which the target is interrupted in each second"
  for _ in $(seq $((3 * ${ROUNDS:-5}))); do
    echo "$(interrupted_ms 2 "$CPUPROF" record) $(interrupted_ms 2 "${perf[@]}" dwarf)" >>shallow
    ours=$(interrupted_ms 24 "$CPUPROF" record)
    echo "$ours $(interrupted_ms 24 "${perf[@]}" dwarf)" >>deep
    echo "$ours $(interrupted_ms 24 "${perf[@]}" dwarf,32768)" >>whole
  done
  verdict "2 KiB of stack" shallow ms x 1
  verdict "24 KiB of stack" deep ms x 1
  verdict "the same, with perf's copy whole" whole ms x 1
}

part_threads() {
  local started
  echo "With 1,000 threads"
  $CC -O2 -pthread -D_GNU_SOURCE -I"$SRCDIR/tests" -o host "$SRCDIR/tests/cli/attach_host.c"
  timeout $((SOAK_SECONDS + 60)) ./host threads 1000 >ready &
  until grep -qs ready ready; do sleep 0.1; done
  local pid
  pid=$(awk '$1 == "pid" { print $2 }' ready)
  started=$EPOCHREALTIME
  quietly "$CPUPROF" record -p "$pid" --duration 1ms
  limit "attaching, and detaching again, in ms" "$(ms_since "$started")" at-most 1000
  /usr/bin/time -o peak -f %M "$CPUPROF" record -p "$pid" --duration "$SOAK_SECONDS" 2>errors
  limit "peak memory in $SOAK_SECONDS s, in MB" $(($(<peak) / 1024)) at-most 200
  touch stop && wait
}

for part in $PARTS; do
  case $part in
  truth) part_truth ;;
  servers) part_servers ;;
  cost) part_cost ;;
  threads) part_threads ;;
  *) fail "there is no part $part" ;;
  esac
done
finish
