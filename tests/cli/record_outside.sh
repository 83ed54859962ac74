#!/usr/bin/env bash
# cpuprof record, on programs that no preload can enter; and its options of time and of the kernel.
# shellcheck disable=SC2016 # the inner shells expand these
# shellcheck source=tests/live/support/live.sh
source "$SRCDIR/tests/live/support/live.sh"

readonly CPUPROF=$BUILDDIR/cpuprof STATIC=$SCRATCH/static HOST=$SCRATCH/attach_host

# build COMPILER OUTPUT FLAG...: scripted_host.
build() { "$1" -O2 -pthread -I"$SRCDIR/tests" -o "$2" "$SRCDIR/tests/live/scripted_host.c" "${@:3}"; }
record() { timeout 120 "$CPUPROF" record -o cpu.folded "$@" >stdout 2>stderr; }
expect_whole() { expect_ms "^[^[].*main;.*burn_$1" cpu.folded $(($2 * 70 / 100)) $(($2 * 110 / 100 + 10)); }

build "$CC" "$STATIC" -static
$CC -O2 -pthread -D_GNU_SOURCE -I"$SRCDIR/tests" -o "$HOST" "$SRCDIR/tests/cli/attach_host.c"
record "$STATIC" || skip "no way of sampling from outside is allowed here"

a_static_program_is_sampled_by_either_way() {
  for clock in auto timer; do
    CPUPROFILE_CLOCK=$clock expect_status 3 record "$STATIC" first 200 child second 200 end exit 3
    expect_whole first 200
    expect_ms 'burn_second|startup' cpu.folded 140 230
    expect_match '% +static \(2 processes\)$' stderr
  done
}

no_process_counts_twice_through_a_chain_of_execs() {
  for clock in auto timer; do
    CPUPROFILE_CLOCK=$clock record "$SCRIPTED_HOST" first 150 exec "$STATIC" second 150 \
      exec "$SCRIPTED_HOST" child third 150 end
    expect_whole first 150
    expect_whole second 150
    expect_whole third 150
    expect_ms . cpu.folded 420 510
  done
}

it_is_found_however_it_is_started() {
  printf '#!%s first\n' "$STATIC" >./100
  chmod +x 100
  PATH=$SCRATCH:$PWD:$PATH record sh -c 'env static first 100; "$0" spawn static second 100
    env -i "$1" third 100' "$HOST" "$SCRIPTED_HOST"
  expect_whole first 100
  expect_whole second 100
  expect_whole third 100
  record "$SCRIPTED_HOST" exec 100
  expect_whole first 100
  # Nothing tells of this one, so the search finds it late.
  record "$HOST" raw "$STATIC" first 700
  expect_ms burn_first cpu.folded 100 730
  expect_ms . cpu.folded 600 780
}

a_silent_parents_later_children_are_whole() {
  record "$HOST" raw-children "$STATIC" first 100
  if grep -q 'outside with perf' stderr; then expect_ms burn_first cpu.folded 500 900; fi
  expect_ms . cpu.folded 100 900
}

many_brief_ones_keep_their_time() {
  (ulimit -n $((60 + 3 * $(nproc --all))) && record sh -c 'for i in $(seq 40); do "$0" first 10; done' "$STATIC")
  expect_ms . cpu.folded 330 700
  if grep -q 'outside with perf' stderr; then
    expect_ms burn_first cpu.folded 280 500
    if grep 'with ptrace' stderr; then fail "descriptors of ended processes were kept"; fi
  fi
}

musl_programs_run_and_are_sampled() {
  require musl-gcc
  build musl-gcc dynamic
  build musl-gcc static -static
  record sh -c './dynamic first 200 && ./static second 200'
  expect_whole first 200
  expect_whole second 200
  record --heap --cpu ./dynamic first 50
  expect_match 'has another libc, so its allocations' stderr
}

rules_come_from_debug_frame_or_frame_pointers() {
  local bare=(-static -fno-asynchronous-unwind-tables)
  build "$CC" compressed "${bare[@]}" -g -gz
  build "$CC" pointers "${bare[@]}" -fno-omit-frame-pointer
  build "$CC" stripped "${bare[@]}" -g
  objcopy --only-keep-debug stripped stripped.debug
  objcopy --strip-all --add-gnu-debuglink=stripped.debug stripped
  record sh -c './compressed first 100; ./pointers second 100; ./stripped third 100'
  for burner in first second third; do expect_ms "^_start;.*main;.*burn_$burner" cpu.folded 70 125; done
}

# Three goroutines divide their time between `hot` and `other`, and measure both.
write_go() {
  require go
  printf '%s\n' 'package main' "$1" 'import ("fmt"; "runtime"; "sync/atomic"; "syscall"; "unsafe")' \
    'func used() int64 { var t syscall.Timespec; const threadClock = 3' \
    'syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&t)), 0); return t.Nano() }' \
    'var sink, inGo, inOther int64' \
    '//go:noinline' 'func hot() { x := sink; for i := 0; i < 3000000; i++ { x += x>>3 + 1 }; sink = x }' \
    '//go:noinline' "func other() { $2 }" \
    'func work(done chan int) { runtime.LockOSThread(); for used() < 3e8 {' \
    'a := used(); hot(); b := used(); other(); atomic.AddInt64(&inGo, b-a); atomic.AddInt64(&inOther, used()-b)' \
    '}; done <- 1 }' \
    'func main() { done := make(chan int); for i := 0; i < 3; i++ { go work(done) }; <-done; <-done; <-done' \
    'fmt.Println("go", inGo/1e6); fmt.Println("other", inOther/1e6) }' >main.go
  export GOCACHE=$SCRATCH/cache
}

# expect_go_shares PATTERN: where `other` spends most of its time. About 900 samples give each share to
# within some 15 ms.
expect_go_shares() {
  local go other
  go=$(printed go) other=$(printed other)
  expect_ms '^runtime.goexit.*main.work;main.hot' cpu.folded $((go - 75)) $((go + 75))
  expect_ms '^runtime.goexit.*main.work;main.other' cpu.folded $((other - 75)) $((other + 75))
  expect_ms "^runtime.goexit.*main.work;main.other.*$1" cpu.folded $((other / 2)) $((other + 75))
}

a_stripped_go_program_has_names_and_whole_stacks() {
  write_go '' 'var all [1 << 12]uintptr; for i := 0; i < 3000; i++ { runtime.Callers(0, all[:]) }'
  CGO_ENABLED=0 go build -ldflags='-s -w' -o pure main.go
  record ./pure
  expect_go_shares 'runtime.systemstack;runtime.callers'
  CGO_ENABLED=0 go build -buildmode=pie -o pure main.go
  record sh -c './pure; :'
  expect_go_shares 'runtime.systemstack[.a-z0-9]*;runtime.callers'
  expect_ms . cpu.folded 850 1200
}

go_and_c_get_their_shares() {
  write_go $'// __attribute__((noinline)) void in_c(void) { for (volatile int i = 0; i < 2000000; i++); }\nimport "C"' 'C.in_c()'
  CGO_ENABLED=1 go build -o mixed main.go
  record ./mixed
  expect_go_shares ';in_c'
  if grep 'not sampled' stderr; then fail "a thread of Go's was given up"; fi
  CGO_ENABLED=1 go build -ldflags='-linkmode external -extldflags -static' -o mixed main.go
  record ./mixed
  expect_go_shares ';in_c'
}

delay_and_duration_cut_a_part_out() {
  for program in "$SCRIPTED_HOST" "$STATIC"; do
    rm -f cpu.folded
    expect_status 5 record --delay 0.8 --duration 1.2 "$program" first 50 sleep 1000 second 100 \
      await cpu.folded third 50 exit 5
    expect_only cpu.folded second 100
    expect_ms . cpu.folded 80 160
    expect_match 'runs on without being recorded' stderr
  done
  expect_status 1 record --delay 1m true
  expect_match 'ended during the delay' stderr
}

delay_and_duration_cut_the_wall_clock_too() {
  record --wall --delay 0.3 --duration 0.4 "$SCRIPTED_HOST" sleep 1200
  expect_ms . cpu.folded 250 550
}

kernel_stacks_are_had_on_request() {
  if "$CPUPROF" doctor | grep '^kernel stacks *allowed' >/dev/null; then
    record --kernel --heap-rate 1 sh -c '"$0" kernel 0.4; :' "$BUILDDIR/tests/truth/truth"
    expect_ms '^_start;.*read_zeros;[^;]*read;.*vfs_read' cpu.folded 50 350
    expect_ms . cpu.folded 380 500
    [[ -s cpu.heap.folded ]] || fail "no heap profile"
  fi
  CPUPROFILE_CLOCK=timer record --kernel "$SCRIPTED_HOST" first 100
  expect_match 'there will be no kernel stacks' stderr
  expect_only cpu.folded first 100
}

run_tests a_static_program_is_sampled_by_either_way no_process_counts_twice_through_a_chain_of_execs \
  it_is_found_however_it_is_started a_silent_parents_later_children_are_whole \
  many_brief_ones_keep_their_time musl_programs_run_and_are_sampled \
  rules_come_from_debug_frame_or_frame_pointers a_stripped_go_program_has_names_and_whole_stacks \
  go_and_c_get_their_shares delay_and_duration_cut_a_part_out delay_and_duration_cut_the_wall_clock_too \
  kernel_stacks_are_had_on_request
