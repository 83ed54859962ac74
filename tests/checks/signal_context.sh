#!/usr/bin/env bash
# The code that runs in a signal handler needs nothing from outside, and little stack.
#
# Four calls go through pointers and are not counted: to glibc's _dl_find_object and the vDSO's clock,
# which are signal-safe, and to the host's own handler and filter.
# What runs on a stack of ours, by other_stack_call, is counted from its own start.
# A span's `fetch` is never set in a handler.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require gcc clang objdump

readonly STACK_LIMIT_BYTES=1024

# check_freestanding COMPILER FILE...
check_freestanding() {
  local compiler=$1 folder file unit inputs=() extra=0
  local flags=(-std=gnu11 -O2 -fPIC -fvisibility=hidden -ffreestanding -fno-stack-protector
    -ffunction-sections -fstack-usage -D_GNU_SOURCE -I"$SRCDIR/src")
  case $(uname -m) in
  x86_64)
    flags+=(-mno-red-zone)              # so that a leaf's figure is all that it uses
    [[ $compiler != clang ]] || extra=8 # the return address
    ;;
  aarch64) flags+=(-mno-outline-atomics) ;;
  esac

  folder=$(mktemp -d -p .)
  for file in "${@:2}"; do
    unit=$folder/$(basename "$file" .c)
    "$compiler" "${flags[@]}" -c "$file" -o "$unit.o" || return
    objdump -tdr --no-show-raw-insn "$unit.o" >"$unit.dump" || return
    [[ ! -e $unit.su ]] || inputs+=("$unit.su" "$unit.dump")
  done
  ld -r -o "$folder/all" "$folder"/*.o || return
  if nm -u "$folder/all" | grep -vw _GLOBAL_OFFSET_TABLE_ | sed 's/.* /undefined: /' | grep .; then
    return 1
  fi
  awk -v limit=$STACK_LIMIT_BYTES -v extra=$extra -f "$SRCDIR/tests/checks/stack_depth.awk" \
    "${inputs[@]}" </dev/null
}

signal_code_is_freestanding_and_shallow() {
  for compiler in gcc clang; do
    check_freestanding $compiler "$SRCDIR"/src/signal/*.c "$SRCDIR"/src/compat/find_object.c ||
      fail "with $compiler"
  done
}

each_kind_of_fault_is_caught() {
  local frame='volatile char bytes[600]; bytes[n] = 1;' apart='__attribute__((noinline))'
  echo 'int getpid(void); int f(void) { return getpid(); }' >libc.c
  echo '__thread int t; int f(void) { return t; }' >tls.c
  echo "static $apart int leaf(int n) { $frame return bytes[1]; }
    int inner(int n) { return leaf(n) + 1; }" >inner.c
  echo "int inner(int); int outer(int n) { $frame return inner(n) + bytes[0]; }" >outer.c
  echo "$apart int f(volatile int *p) { return *p ? f(p + 1) ^ *p : 0; }" >recursive.c
  echo 'int f(int n) { volatile char bytes[n]; bytes[0] = 1; return bytes[n / 2]; }' >variable.c
  for compiler in gcc clang; do
    check_freestanding $compiler inner.c || fail "one frame of 600 bytes is allowed"
    expect_failure 'outer:.* inner:.* leaf:' check_freestanding $compiler outer.c inner.c
    expect_failure 'undefined: getpid' check_freestanding $compiler libc.c
    expect_failure 'recursion through f' check_freestanding $compiler recursive.c
    expect_failure 'unbounded frame in f' check_freestanding $compiler variable.c
  done
  [[ $(uname -m) != x86_64 ]] || expect_failure __tls_get_addr check_freestanding gcc tls.c
}

run_tests each_kind_of_fault_is_caught signal_code_is_freestanding_and_shallow
