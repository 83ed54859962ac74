#!/usr/bin/env bash
# A program built against the last release runs on these libraries: their ABI is compatible with the
# descriptions in abi/. With --store, which is `make store-abi`, it writes those descriptions.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require abidw abidiff python3

readonly STORED=$SRCDIR/tests/checks/abi HEADERS=$SRCDIR/include
declare -rA LIBRARIES=(
  [libcpuprof]=$LIBRARY
  [libcpuprof-heap]=$BUILDDIR/.libs/libcpuprof-heap.so
  [libcpuprof-block]=$BUILDDIR/.libs/libcpuprof-block.so
  [libprofiler]=$BUILDDIR/src/entry/gperftools/.libs/libprofiler.so
  [constants]=$SCRATCH/constants.so
)

abi() { python3 "$SRCDIR/tests/checks/abi.py" "$@"; }

# build_constants HEADERS OUTPUT: most enumerators and flags are passed as plain integers, so the
# libraries' types do not lead to them. This builds a library whose types do.
build_constants() {
  local headers=("$1"/cpuprof.h "$1"/cpuprof/*.h)
  {
    printf '#include "%s"\n' "${headers[@]}"
    sed -nE 's/^enum (\w+) \{.*/int uses_\1(enum \1 value) { return (int)value + __LINE__; }/p' \
      "${headers[@]}"
    echo 'enum flags {'
    sed -nE 's/^#define (CPUPROF_(ONLY|KEEP)_\w+) .*/VALUE_OF_\1 = \1,/p' "${headers[@]}"
    echo '}; int uses_flags(enum flags value) { return (int)value; }'
  } >"$2.c"
  $CC -g -shared -fPIC -I"$1" "$2.c" -o "$2"
}

build_constants "$HEADERS" "${LIBRARIES[constants]}"
if [[ ${1-} == --store ]]; then
  for name in "${!LIBRARIES[@]}"; do abi describe "${LIBRARIES[$name]}" "$HEADERS" >"$name.abi"; done
  cp ./*.abi "$STORED"
  exit
fi

expect_compatible() {
  local status=0
  abi compare "${LIBRARIES[$1]}" "$HEADERS" "$STORED/$1.abi" 2>errors || status=$?
  ((status != 77)) || skip "$(<errors)"
  ((status == 0)) || fail "$1 is not compatible with the last release $(<errors)"
}

libcpuprof_is_compatible() { expect_compatible libcpuprof; }
libcpuprof_heap_is_compatible() { expect_compatible libcpuprof-heap; }
libcpuprof_block_is_compatible() { expect_compatible libcpuprof-block; }
libprofiler_is_compatible() { expect_compatible libprofiler; }
the_constants_are_compatible() { expect_compatible constants; }

# build_example SED-SCRIPT [FLAG...]: a small library with one of each kind of thing, edited.
build_example() {
  sed "$1" >example.h <<'END'
enum cpuprof_kind { FIRST, SECOND };
struct cpuprof_inner { int depth; int width; };
struct cpuprof_options { unsigned long size; struct cpuprof_inner *inner; int freq; int reserved; };
struct Fixed { long state; };
END
  sed "$1" >example.c <<'END'
#include "example.h"
struct handle { int secret; };
struct { long private_name; } link_1;
int start(struct cpuprof_options *options, enum cpuprof_kind kind) { return 1; }
int stop(struct handle *handle, struct Fixed *fixed, int how) { return 2; }
int version(void) { return 3; }
END
  sed "$1" >example.map <<<'V_1 { global: *; };'
  $CC -g -shared -fPIC -Wl,--version-script=example.map -Wl,-soname,example.so.0 "${@:2}" example.c \
    -o example.so
}

store_example() {
  build_example ''
  abi describe example.so . >example.abi
}

# compare_example SED-SCRIPT [FLAG...]
compare_example() { build_example "$@" && abi compare example.so . example.abi; }

additions_and_private_changes_are_accepted() {
  store_example
  compare_example 's/int reserved;/& long more;/; s/int width;/& char *more;/; s/SECOND/&, THIRD/
    s/^int version.*/& int more(void) { return 4; }/'
  compare_example 's/int secret;/long other[9];/; s/long private_name/void *other/; s/reserved/used/'
}

each_kind_of_break_is_caught() {
  store_example
  expect_failure 'symbol version ' compare_example '/^int version/d'
  expect_failure 'start with version V_1' compare_example s/V_1/V_2/
  expect_failure 'SONAME' compare_example '' -Wl,-soname,example.so.1
  expect_failure 'parameter 3' compare_example 's/int how/long how/'
  expect_failure 'parameter 4' compare_example 's/int how/&, int more/'
  expect_failure 'return type' compare_example 's/^int version/long version/'
  expect_failure 'SECOND = 1' compare_example 's/FIRST/&, BETWEEN/'
  expect_failure 'SECOND = 1' compare_example 's/, SECOND//'
  expect_failure 'link_1 .* 8 bytes' compare_example 's/private_name/&, more/'
  expect_failure 'Fixed' compare_example 's/long state;/& long more;/'
  expect_failure 'cpuprof_options.freq' compare_example 's/int freq;//'
  expect_failure 'offset changed' compare_example 's/int depth; int width;/int width; int depth;/'
  expect_failure 'cpuprof_inner' compare_example 's/int depth;/& int between;/'
  expect_failure 'float' compare_example 's/int freq; int reserved;/float freq; int reserved, more;/'
  expect_failure 'float' compare_example 's/int depth/float depth/; s/int reserved;/& long more;/'
}

a_changed_constant_is_caught() {
  abi describe "${LIBRARIES[constants]}" "$HEADERS" >constants.abi
  cp -r --no-preserve=mode "$HEADERS" include
  sed -i 's/^  CPUPROF_CLOCK_AUTO,/  BETWEEN, &/; s/\(CPUPROF_ONLY_IN_USE\) 1U/\1 64U/' include/cpuprof.h
  build_constants "$PWD/include" changed.so
  expect_failure 'CPUPROF_CLOCK_AUTO = 1' abi compare changed.so include constants.abi
  expect_failure 'CPUPROF_ONLY_IN_USE = 1' abi compare changed.so include constants.abi
}

what_cannot_be_compared_is_not_judged() {
  local status=0
  store_example
  compare_example '' -g0 2>reason || status=$?
  ((status == 77)) || fail "status $status without debug information"
  expect_match 'no debug information' reason
  sed -i "s/architecture='[^']*'/architecture='vax'/" example.abi
  status=0
  compare_example '' 2>reason || status=$?
  ((status == 77)) || fail "status $status for another architecture"
  expect_match 'is for vax' reason
}

run_tests libcpuprof_is_compatible libcpuprof_heap_is_compatible libcpuprof_block_is_compatible \
  libprofiler_is_compatible the_constants_are_compatible additions_and_private_changes_are_accepted \
  each_kind_of_break_is_caught a_changed_constant_is_caught what_cannot_be_compared_is_not_judged
