#!/usr/bin/env bash
# One program gives the same frames in every form that debug information is shipped in.
# shellcheck source=tests/symbols/symbols.sh
source "$SRCDIR/tests/symbols/symbols.sh"
require clang ld.lld dwz dwp llvm-dwp xz rustc

# same_frames COMMAND...: the command makes ./nest.
same_frames() {
  "$@"
  profile ./nest
  expect_lines
}

# compressed zlib|zstd
compressed() {
  build gcc
  objcopy --compress-debug-sections="$1" nest
  readelf -tW nest >sections
  expect_match "${1^^}," sections
}

# linked DEBUG-FILE [FLAG...]
linked() {
  build gcc "${@:2}"
  separate "$1"
  objcopy --add-gnu-debuglink="$1" nest
}

# shared_by_dwz LINK: moves what ./nest shares with a twin to common.debug, which it names as LINK.
shared_by_dwz() {
  build gcc
  cp nest twin
  dwz -m common.debug -M "$1" nest twin
  readelf -SW nest >sections
  expect_match gnu_debugaltlink sections
}

# split COMPILER FLAG
split() {
  "$1" -O2 -g "$2" -gsplit-dwarf -c "$HERE/nest_main.c" "$HERE/nest_work.c"
  "$1" nest_main.o nest_work.o -o nest
  [[ -s nest_work.dwo ]] || fail "$1 did not split"
}

# packed PACKER COMPILER FLAG
packed() {
  split "${@:2}"
  "$1" -e nest -o nest.dwp
  rm ./*.dwo
}

gcc_dwarf_4() { same_frames build gcc -gdwarf-4; }
gcc_dwarf_5() { same_frames build gcc -gdwarf-5; }
clang_dwarf_4() { same_frames build clang -gdwarf-4; }
clang_dwarf_5() { same_frames build clang -gdwarf-5; }
gcc_lto() { same_frames build gcc -flto; }
clang_lto() { same_frames build clang -flto -fuse-ld=lld; }
pie() { same_frames build gcc -fPIE -pie; }
not_pie() { same_frames build gcc -fno-PIE -no-pie; }
zlib_sections() { same_frames compressed zlib; }
zstd_sections() { same_frames compressed zstd; }
debuglink_beside_the_binary() { same_frames linked nest.debug; }
debuglink_in_dot_debug() { same_frames linked .debug/nest.debug; }
debuglink_without_build_id() { same_frames linked nest.debug -Wl,--build-id=none; }
dwz_with_a_common_file() { same_frames shared_by_dwz common.debug; }
gcc_dwo_4() { same_frames split gcc -gdwarf-4; }
gcc_dwo_5() { same_frames split gcc -gdwarf-5; }
clang_dwo_4() { same_frames split clang -gdwarf-4; }
clang_dwo_5() { same_frames split clang -gdwarf-5; }
gcc_dwp_4() { same_frames packed dwp gcc -gdwarf-4; }
clang_dwp_5() { same_frames packed llvm-dwp clang -gdwarf-5; }

build_id_in_an_extra_folder() {
  build gcc
  separate "store/$(build_id_path nest)"
  profile ./nest
  expect_placeholders
  profile CPUPROFILE_DEBUG_DIRS="$PWD/absent:$PWD/store" ./nest
  expect_lines
}

# As Debian ships it: separate, compressed, and with the common file somewhere else than it says.
dwz_by_build_id() {
  local common
  shared_by_dwz /nonexistent/common.debug
  objcopy --compress-debug-sections=zlib nest
  separate "store/$(build_id_path nest)"
  common=store/$(build_id_path common.debug)
  mkdir -p "${common%/*}"
  mv common.debug "$common"
  profile CPUPROFILE_DEBUG_DIRS="$PWD/store" ./nest
  expect_lines
}

minidebuginfo_gives_names() {
  build gcc
  separate mini
  objcopy --strip-debug mini
  xz mini
  objcopy --add-section .gnu_debugdata=mini.xz nest
  rm mini.xz
  profile ./nest
  expect_names_alone
}

rust() {
  rustc -O -g "$HERE/nest.rs" -o nest
  profile ./nest
  expect_match '^nest::spin .*/nest.rs:[1-9][0-9]* called$' frames
  expect_match 'nest::middle .*\(_(ZN|R).*4nest6middle' raw
  sed -i '0,/^nest::spin /d' frames
  expect_frames "$(
    marked nest::inner inlined
    marked nest::middle inlined
    marked nest::work called
    marked nest::main called
  )"
}

run_all gcc_dwarf_4 gcc_dwarf_5 clang_dwarf_4 clang_dwarf_5 gcc_lto clang_lto pie not_pie \
  zlib_sections zstd_sections debuglink_beside_the_binary debuglink_in_dot_debug \
  debuglink_without_build_id dwz_with_a_common_file gcc_dwo_4 gcc_dwo_5 clang_dwo_4 clang_dwo_5 \
  gcc_dwp_4 clang_dwp_5 build_id_in_an_extra_folder dwz_by_build_id minidebuginfo_gives_names \
  rust
