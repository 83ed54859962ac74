#!/usr/bin/env bash
# When much of a profile has no names, record and the reports say what would help, and it does.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
PATH=$BUILDDIR:$PATH

# record PROGRAM...: the summary goes to ./summary, and the advice of top to ./advice.
record() {
  timeout 120 cpuprof record -o cpu.prof -- "$@" 2>summary >/dev/null
  cpuprof top cpu.prof >table 2>advice
}

expect_advice() {
  expect_match "$1" summary
  expect_match "$1" advice
}

expect_no_jit_advice() { if grep 'JIT code' summary advice; then fail "needless advice"; fi; }

a_stripped_library_is_named_until_its_debug_file_is_there() {
  require strip readelf
  echo 'static void __attribute__((noinline)) spin(void) { for (volatile int i = 0; i < 1000000; i++) {} }
    void work(void) { spin(); }' >work.c
  echo '#include <time.h>
    void work(void);
    int main(void) { while (clock() < CLOCKS_PER_SEC / 5) work(); }' >main.c
  $CC -shared -fPIC -Wl,--build-id work.c -o full.so
  strip full.so -o libwork.so
  $CC main.c -L. -lwork -Wl,-rpath,"$PWD" -o main
  record ./main
  expect_advice 'no names for [0-9]+% of the profile, in .*/libwork.so: .*--binary'
  cpuprof diff cpu.prof cpu.prof >/dev/null 2>twice
  [[ $(grep -c libwork twice) == 1 ]] || fail "$(cat twice)"

  local id
  id=$(readelf -n full.so | awk '/Build ID/ { print $3 }')
  install -D full.so "debug/.build-id/${id:0:2}/${id:2}.debug"
  CPUPROFILE_DEBUG_DIRS=debug cpuprof top -n 1 cpu.prof >table 2>advice
  expect_match '% +spin$' table
  [[ ! -s advice ]] || fail "$(cat advice)"
}

a_program_of_the_system_gets_its_package() {
  require dpkg-query
  if dpkg-query -W gzip-dbgsym 2>/dev/null; then skip "gzip has its debug file"; fi
  seq 400000 >numbers
  record gzip -9 -c numbers numbers
  expect_advice 'in /.*bin/gzip: install gzip-dbgsym.*DEBUGINFOD_URLS'
}

# The flags that the advice gave, for the runtime NAME.
flags_for() { sed -n "s/.*run $1 with \([^,;]*\).*/\1/p" advice; }

the_flags_for_node_name_its_code() {
  require node
  echo 'function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }
    require("fs").writeFileSync("pid", String(process.pid))
    while (process.cpuUsage().user < 300000) fib(27)' >fib.js
  record node fib.js
  expect_advice 'JIT code of node'
  NODE_OPTIONS=$(flags_for node) record node fib.js
  rm -f "/tmp/perf-$(<pid).map"
  expect_match 'fib .*fib\.js' table
  expect_no_jit_advice
}

the_flags_for_java_name_its_code() {
  require java javac
  echo 'class Fib {
    static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    public static void main(String[] arguments) throws Exception {
      java.nio.file.Files.writeString(java.nio.file.Path.of("pid"), Long.toString(ProcessHandle.current().pid()));
      System.out.println(fib(39));
    }
  }' >Fib.java
  javac -J-XX:TieredStopAtLevel=1 Fib.java
  record java Fib
  expect_advice 'JIT code of Java'
  local flags
  read -ra flags <<<"$(flags_for java)"
  record java "${flags[@]}" Fib
  rm -f "/tmp/perf-$(<pid).map"
  expect_match 'Fib\.fib' table
  expect_no_jit_advice
}

run_tests a_stripped_library_is_named_until_its_debug_file_is_there \
  a_program_of_the_system_gets_its_package the_flags_for_node_name_its_code \
  the_flags_for_java_name_its_code
