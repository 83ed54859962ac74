#!/usr/bin/env bash
# Files fresh from gperftools and jemalloc give the totals of those tools' own readers, and take
# their names from the program that they mention.
# shellcheck source=tests/public/top.sh
source "$SRCDIR/tests/public/top.sh"
require google-pprof jeprof
for library in libprofiler.so.0 libtcmalloc.so.4 libjemalloc.so.2; do
  [[ $($CC -print-file-name=$library) == /* ]] || skip "$library is not installed"
done

# check FILE TOTAL FUNCTION
check() {
  top "$1"
  expect "the total of $1" "$total" "$2"
  expect "the hottest function of $1" "$hottest" "$3"
  expect "the warning for $1" "$(grep -i skipped warnings)" ""
}

total_by() { "$1" --text --show_bytes subject "$2" 2>/dev/null | awk '/^Total:/ { print $2 }'; }

$CC -O0 -g "$SRCDIR/tests/public/subject.c" -o subject

timeout 20 env CPUPROFILE=cpu LD_PRELOAD=libprofiler.so.0 ./subject
cpu_ns=$(($(total_by google-pprof cpu) * 10000000))
check cpu "$cpu_ns" spin
google-pprof --raw subject cpu >cpu.raw
top cpu.raw
expect "the hottest function of cpu.raw" "$hottest" spin

timeout 20 env HEAPPROFILE=tc LD_PRELOAD=libtcmalloc.so.4 ./subject
check tc.0001.heap "$(total_by google-pprof tc.0001.heap)" hoard

timeout 20 env MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:14,prof_prefix:je \
  LD_PRELOAD=libjemalloc.so.2 ./subject
dumps=(je.*.heap)
if [[ -e ${dumps[0]} ]]; then
  check "${dumps[0]}" "$(total_by jeprof "${dumps[0]}")" hoard
else
  echo "skipped: jemalloc's file: this jemalloc was built without profiling"
fi
exit $status
