#!/usr/bin/env bash
# What the library costs apart from samples: at start, in an idle process, and for each thread.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

# true_ms PROFILER [PATH]: the wall time of one /bin/true, the mean of 20.
true_ms() {
  local start=$EPOCHREALTIME
  for _ in {1..20}; do
    LD_PRELOAD=$1 CPUPROFILE=${2:-} /bin/true 2>/dev/null
  done
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print (end - start) * 1000 / 20 }'
}

switches() { cat "/proc/$1"/task/*/status | awk '/ctxt_switches/ { n += $2 } END { print n }'; }

unused_library_check() {
  LD_PRELOAD=$LIBRARY sleep 60 &
  local pid=$! before wakes threads timers result=met
  sleep 2
  before=$(switches $pid)
  sleep 2
  wakes=$(($(switches $pid) - before))
  threads=$(awk '/^Threads:/ { print $2 - 1 }' /proc/$pid/status)
  timers=$(awk '/^ID:/ { n++ } END { print n + 0 }' /proc/$pid/timers)
  expect_match libcpuprof /proc/$pid/maps
  kill $pid
  ((wakes + threads + timers == 0)) || result=MISSED missed=1
  echo "  $threads threads, $timers timers and $wakes wake-ups, target none: $result"
}

echo "Preloading /bin/true, against gperftools"
for _ in $(rounds); do
  echo "$(true_ms "$LIBRARY" ours.prof) $(true_ms "$GPERFTOOLS" theirs.prof)" >>profiled
  echo "$(true_ms "$LIBRARY") $(true_ms "$GPERFTOOLS")" >>loaded
done
verdict "writing a profile" profiled ms x 0.5
verdict "only loaded" loaded ms x

echo "Loaded but idle"
unused_library_check

echo "Threads, while profiling"
for _ in $(rounds); do
  quietly LD_PRELOAD="$LIBRARY" CPUPROFILE=out.prof "$HOST" idle
  awk '{ print $1 / 1e6, $2 / 1e6 }' output >>idle
  quietly LD_PRELOAD="$LIBRARY" CPUPROFILE=out.prof "$HOST" threads
  mv output ours
  quietly "$HOST" threads
  paste ours output | awk '{ print $1 / 1e3, $2 / 1e3 }' >>brief
done
verdict "1,000 idle, CPU against wall time" idle ms % 0.1
verdict "create and join, against plain" brief us x 1.5
finish
