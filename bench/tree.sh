#!/usr/bin/env bash
# What profiling adds to the CPU time of jobs with many short processes, with perf as the peer, and
# whether the processes of the first job get the shares that perf gives them.
# shellcheck disable=SC2317 # the jobs are called by name
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

readonly PYTHON=/usr/bin/python3 PERF=(perf record -q -g -F 1000 -o perf.data --)
"${PERF[@]}" true 2>errors || fail "perf is needed as the peer: $(<errors)"

pipelines() { command=(sh -c "for i in \$(seq 500); do echo abc | sed s/a/b/; done"); }
pythons() { command=(sh -c "for i in \$(seq 40); do $PYTHON -c pass; done"); }
configuring() { command=(sh -c "rm -rf c && mkdir c && cd c && '$SRCDIR/configure'"); }

median_ratio() { awk '{ print $1 / $2 }' "$1" | sort -n | awk '{ r[NR] = $1 } END { print r[int(NR / 2) + 1] }'; }

for job in ${JOBS:-pipelines configuring pythons}; do
  echo "The job '$job', as CPU time against the plain run"
  "$job"
  for _ in $(rounds); do
    plain=$(cpu_ms "${command[@]}")
    echo "$(cpu_ms "$BUILDDIR/cpuprof" record -o tree.prof -- "${command[@]}") $plain" >>record
    echo "$(cpu_ms "${PERF[@]}" "${command[@]}") $plain" >>peer
    rm -rf bare && mkdir bare
    echo "$(cpu_ms LD_PRELOAD="$LIBRARY" CPUPROFILE="$PWD/bare/out.prof" "${command[@]}") $plain" >>preload
  done
  most=$(median_ratio peer | awk '{ printf "%.3f", ($1 > 1.25 ? $1 : 1.25) }')
  verdict "perf record -g" peer ms x
  verdict "cpuprof record" record ms x "$most"
  verdict "a bare preload, at 100 Hz" preload ms x 1.6
done

echo "The pipelines' time"
pipelines
for _ in $(rounds); do
  # At 1,000 Hz, perf has hardly a sample of the shell's brief children.
  quietly perf record -q -F 4000 -o perf.data -- "${command[@]}"
  theirs=$(perf report -i perf.data --stdio --no-children -g none --sort comm 2>/dev/null |
    awk '$2 == "sed" { print $1 + 0 }')
  quietly "$BUILDDIR/cpuprof" record -o tree.prof -- sh -c "${command[2]} >/dev/null; times"
  whole=$(awk -F '[ms ]' '{ ms += ($1 * 60 + $2 + $4 * 60 + $5) * 1000 } END { print ms }' output)
  for name in sed ''; do
    "$BUILDDIR/cpuprof" convert tree.prof ${name:+--label process=$name} -o "${name:-all}.folded" 2>errors
  done
  awk -v theirs="$theirs" -v whole="$whole" '{ ms[FILENAME] += $NF / 1e6 } END {
    gap = 100 * ms["sed.folded"] / ms["all.folded"] - theirs
    print (gap < 0 ? -gap : gap), 100 >>"share"
    print whole - ms["all.folded"], whole >>"missing"
  }' sed.folded all.folded
done
verdict "sed's share, off perf's by" share points % 10
verdict "not in the profile" missing ms % 20
finish
