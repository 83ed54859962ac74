#!/usr/bin/env bash
# Runtimes, a build and a server give the same output and status when profiled.
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"
require g++ node rustc java javac redis-server redis-cli redis-benchmark

readonly WORKLOADS=$SRCDIR/tests/workloads/workloads.sh
readonly PROFILED=(LD_PRELOAD="$LIBRARY" CPUPROFILE_FREQUENCY=1000)
declare -rA KNOWN_FRAME=(
  [gxx]=cc1plus [node]='node|v8' [node-perfmap]='node|v8' [rust]=sort_numbers [java]='libjvm|Java'
)

# outcome COMMAND...: prints its status and all that it wrote.
outcome() {
  local status=0
  # shellcheck disable=SC2016 # The inner shell expands these.
  timeout 120 bash -c 'echo $$ >pid; exec "$@"' - "$@" 2>&1 || status=$?
  echo "status $status"
  if [[ -e inputs/gxx.o ]]; then cat inputs/gxx.o && rm inputs/gxx.o; fi
  rm -f "/tmp/perf-$(<pid).map"
}

compilers_and_runtimes_are_unchanged() {
  local name command=()
  bash "$WORKLOADS" prepare inputs
  for name in "${!KNOWN_FRAME[@]}"; do
    echo "$name"
    eval "command=($(bash "$WORKLOADS" cmd "$name" inputs))"
    outcome "${command[@]}" >plain
    outcome env "${PROFILED[@]}" CPUPROFILE="$name.folded" "${command[@]}" >profiled
    expect_match '^status 0$' plain
    cmp plain profiled || fail "$name gave: $(head -c 2000 profiled)"
    cat "$name".folded "$name"_*.folded >all 2>/dev/null || true
    expect_match "${KNOWN_FRAME[$name]}" all
  done
}

# build NAME [VARIABLE=VALUE...]: in one folder each time, since its path may end up in the output.
build() {
  cp -a configured tree
  (cd tree && timeout 300 env "${@:2}" make -j2 2>&1) | sort >"$1.out"
  (cd tree && find . -type f \( -name '*.o' -o -name '*.so*' \) -exec cksum {} + | sort) >>"$1.out"
  (cd tree && find . | sort) >>"$1.out"
  rm -r tree
}

a_parallel_build_of_this_project_is_unchanged() {
  unset MAKEFLAGS MAKELEVEL MFLAGS
  export CCACHE_DISABLE=1 # With a cache, the second build would run no compiler.
  mkdir configured profiles
  ln -s "$SRCDIR" source
  (cd configured && ../source/configure --disable-dependency-tracking CFLAGS=-O0 >/dev/null)
  build plain
  build profiled LD_PRELOAD="$LIBRARY" CPUPROFILE="$PWD/profiles/make.folded"
  expect_match 'libcpuprof\.so' plain.out
  diff plain.out profiled.out || fail "the builds differ"
  grep -rq cc1 profiles || fail "the compiler was not profiled"
  find profiles -type f \( -name '.*' -o -name 'make_*' -empty \) >litter
  [[ ! -s litter ]] || fail "litter: $(head litter)"
}

redis() { timeout 60 redis-cli -s socket "$@"; }
redis_is_up() { [[ $(redis ping 2>&1) == PONG ]]; }
redis_has_saved() { [[ $(redis info persistence) == *rdb_bgsave_in_progress:0* ]]; }

# serve [VARIABLE=VALUE...]: prints what the server holds after a load with a save in its midst.
serve() {
  timeout 120 env "$@" redis-server --port 0 --unixsocket socket --save '' >log 2>stderr &
  local server=$! load
  await redis_is_up
  redis eval 'for i = 1, 200000 do redis.call("set", "key" .. i, i * i) end' 0
  timeout 100 redis-benchmark -s socket -q -n 40000 -t incr,lpush,get >load &
  load=$!
  redis bgsave
  wait $load
  await redis_has_saved
  redis info persistence | grep rdb_last_bgsave_status
  redis dbsize
  redis get counter:__rand_int__
  redis llen mylist
  redis shutdown nosave
  wait $server
  expect_silence
  test -s dump.rdb
  rm dump.rdb
}

redis_under_load_with_a_background_save_is_unchanged() {
  serve >plain
  serve "${PROFILED[@]}" CPUPROFILE=redis.folded >profiled
  expect_match bgsave_status:ok plain
  expect_match '^40000$' plain
  diff plain profiled || fail "the server's answers differ"
  expect_match aeMain redis.folded
  grep -q rdbSave redis_*.folded || fail "the saving child was not profiled"
}

run_tests compilers_and_runtimes_are_unchanged \
  redis_under_load_with_a_background_save_is_unchanged a_parallel_build_of_this_project_is_unchanged
