#!/usr/bin/env bash
# An installed copy works after it has moved, and owes nothing to the build tree.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

# Installing links again in the build tree, so tests take turns.
make_staged() {
  MAKEFLAGS='' flock "$BUILDDIR" make -C "$BUILDDIR" "$1" DESTDIR="$SCRATCH/stage" >make.out 2>&1 ||
    fail "$(tail -n 30 make.out)"
}

make_staged install
moved=$SCRATCH/moved
cp -a stage "$moved"
make_staged uninstall
[[ -z $(find stage ! -type d) ]] || fail "uninstall left $(find stage ! -type d)"

libdir=$(dirname "$(find "$moved" -name libcpuprof.so)")
cpuprof=$(find "$moved" -name cpuprof -type f -perm -u+x)
example=$SRCDIR/examples/profile.c

cat >host.c <<'END'
#include <stdlib.h>
#include <time.h>
void *volatile kept;
int main(void) {
  kept = malloc(1 << 26);
  while (clock() < CLOCKS_PER_SEC / 5)
    for (volatile int i = 0; i < 100000; i++) {}
}
END
$CC -g -o host host.c
host=$SCRATCH/host

# build_with PC-FOLDER MODULE ARGUMENT...
build_with() {
  local flags sysroot=''
  # Under /usr the files name their prefix outright.
  if grep -qx prefix=/usr "$1/$2.pc"; then sysroot=$moved; fi
  read -ra flags <<<"$(PKG_CONFIG_PATH=$1 PKG_CONFIG_SYSROOT_DIR=$sysroot \
    PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 pkg-config --cflags --libs "$2")"
  [[ ${flags[0]} == -I$moved/* ]] || fail "$2.pc points elsewhere: ${flags[*]}"
  $CC "${@:3}" "${flags[@]}"
}

cat >gperftools.c <<'END'
#include <gperftools/profiler.h>
#include <time.h>
int main(void) {
  if (!ProfilerStart("cpu.prof")) return 1;
  while (clock() < CLOCKS_PER_SEC / 5) {}
  ProfilerStop();
}
END

# Debug information names the sources, as it should.
nothing_names_the_build_tree() {
  local file
  [[ -z $(find "$moved" -name '*.la') ]] || fail "there are .la files"
  while read -r file; do
    objcopy --strip-debug "$file" bare 2>/dev/null || cp "$file" bare
    if grep -aqF "$BUILDDIR/" bare; then fail "$file names $BUILDDIR"; fi
  done < <(find "$moved" -type f)
}

record_gives_lines() {
  timeout 120 "$cpuprof" record --cpu --heap -o out.prof -- "$host" >record.out 2>&1 ||
    fail "$(cat record.out)"
  "$cpuprof" list main out.prof >cpu.txt
  expect_match 'volatile int i' cpu.txt
  "$cpuprof" list main out.heap.prof >heap.txt
  expect_match '64.*kept = malloc' heap.txt
}

pkg_config_builds_the_example() {
  build_with "$libdir/pkgconfig" cpuprof -std=c11 -o "$SCRATCH/example" "$example"
  LD_LIBRARY_PATH=$libdir timeout 60 "$SCRATCH/example" top.txt
  expect_match '\bspin\b' top.txt
}

the_server_answers() {
  [[ -e $BUILDDIR/cpuprof-http.la ]] || skip "configured --without-http"
  require curl
  # shellcheck disable=SC2016 # The inner shell is the host, and must outlive its client.
  timeout 60 env LD_PRELOAD="$libdir/libcpuprof.so" CPUPROFILE_HTTP="unix:$SCRATCH/socket" bash -c '
    unset LD_PRELOAD CPUPROFILE_HTTP
    curl -qfsS --noproxy "*" --unix-socket "$1" -o index.html http://localhost/debug/pprof/
    exit' host "$SCRATCH/socket"
  expect_match threadcreate index.html
}

a_program_for_gperftools_runs() {
  build_with "$libdir/cpuprof/pkgconfig" libprofiler -o program "$SCRATCH/gperftools.c"
  LD_LIBRARY_PATH=$libdir/cpuprof timeout 60 ./program
  "$cpuprof" top --cum cpu.prof >top.txt
  expect_match '\bmain\b' top.txt
}

cmake_finds_every_target() {
  require cmake
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(cpuprof 99 QUIET PATHS "$libdir/cmake")
if(cpuprof_FOUND)
  message(FATAL_ERROR "any version is accepted")
endif()
set(cpuprof_DIR "$libdir/cmake/cpuprof" CACHE PATH "" FORCE)
add_subdirectory("$SRCDIR/examples" examples)
find_package(cpuprof REQUIRED)
add_executable(wrapped "$SCRATCH/host.c")
target_link_libraries(wrapped cpuprof::heap cpuprof::block)
add_executable(gperftools "$SCRATCH/gperftools.c")
target_link_libraries(gperftools cpuprof::profiler)
END
  { cmake -B build . && MAKEFLAGS='' cmake --build build; } >cmake.out 2>&1 ||
    fail "$(tail -n 30 cmake.out)"
  timeout 60 build/examples/profile top.txt
  expect_match '\bspin\b' top.txt
  CPUPROFILE_HEAP=heap.txt timeout 60 build/wrapped
  expect_match '\bmain\b' heap.txt
  readelf -d build/wrapped >needed.txt
  expect_match 'NEEDED.*libcpuprof-block' needed.txt
  timeout 60 build/gperftools
  [[ -s cpu.prof ]] || fail "cpuprof::profiler wrote nothing"
}

# So it was the installed module that did the work, and not the one in the build tree.
a_missing_module_is_named() {
  rm -r "$libdir/cpuprof"
  CPUPROFILE_HTTP=unix:$PWD/socket LD_LIBRARY_PATH="$libdir" timeout 60 "$SCRATCH/example" top.txt 2>stderr
  expect_match 'cannot find .*cpuprof-http|without-http' stderr
}

run_tests nothing_names_the_build_tree record_gives_lines pkg_config_builds_the_example \
  the_server_answers a_program_for_gperftools_runs cmake_finds_every_target a_missing_module_is_named
