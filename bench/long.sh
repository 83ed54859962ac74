#!/usr/bin/env bash
# Long profiles: the samples of ten minutes at 1,000 Hz, taken in a quarter of the time at 4,000 Hz.
# The memory added is the peak of the host with the library, less that of a plain run. malloc is told
# to give nothing back, so that the host's peak lasts until the profiler's, which is at the exit.
# shellcheck source=bench/rounds.sh
source "$SRCDIR/bench/rounds.sh"

export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=100000000000
TSC=${TSC:-$(realpath "$(command -v tsc)")}

write_clangxx() {
  local i
  echo '#include <bits/stdc++.h>'
  for i in $(seq "${UNITS:-90}"); do
    cat <<END
struct K$i { int a; std::string b; auto operator<=>(const K$i &) const = default; };
int f$i(std::vector<K$i> &v, std::map<K$i, std::deque<K$i>> &m,
        std::unordered_map<int, std::shared_ptr<K$i>> &u) {
  std::stable_sort(v.begin(), v.end());
  std::variant<int, K$i, std::list<K$i>> x = v[0];
  for (auto &k : v) m[k].push_back(k), u[k.a] = std::make_shared<K$i>(k);
  return std::visit([](auto &y) { return (int)sizeof y; }, x);
}
END
  done
}

# TypeScript checks its own declarations again and again. The size of node's heap varies by more
# than the profiler takes, so a plain run tells nothing, and no figure for memory is given.
write_node() {
  cat <<END
const lib = '$(dirname "$TSC")/../lib/', ts = require(lib + 'typescript.js');
while (process.cpuUsage().user < ${NODE_SECONDS:-150}e6)
  ts.getPreEmitDiagnostics(ts.createProgram([lib + 'typescript.d.ts'], {}));
END
}

peak_kb() {
  timeout 1800 /usr/bin/time -f %M -o peak env "$@" >output 2>errors || fail "$*: $(<errors)"
  cat peak
}

# Prints the heading and judges the profile of the last run.
judge_overflow() {
  "$BUILDDIR/cpuprof" top -n 0 out.prof >table
  sed '/^$/Q; s/^/  /' table
  awk -F% '/ \[overflow\]$/ { sub(/.* /, "", $2); share = $2 } END { print share + 0, 100 }' \
    table >overflow
  verdict "under [overflow]" overflow % % 1
}

preload=(LD_PRELOAD="$LIBRARY" CPUPROFILE=out.prof CPUPROFILE_FREQUENCY=4000)
for name in ${ONLY:-clangxx node}; do
  echo "$name"
  if [[ $name == node ]]; then
    write_node >long.js
    peak_kb "${preload[@]}" node long.js >/dev/null
  else
    write_clangxx >long.cc
    command=(clang++ -std=c++20 -O2 -g -c long.cc)
    ours=$(peak_kb "${preload[@]}" "${command[@]}")
    plain=$(peak_kb "${command[@]}")
    echo "$(((ours - plain) / 1024)) 64" >memory
    verdict "memory added, against the bound" memory MB x 1
  fi
  judge_overflow
done
finish
