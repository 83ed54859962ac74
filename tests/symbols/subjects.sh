# shellcheck shell=bash
# The files and addresses on which we are compared with llvm-symbolizer.
# shellcheck source=tests/symbols/symbols.sh
source "$SRCDIR/tests/symbols/symbols.sh"
require g++ rustc llvm-symbolizer nm /usr/bin/python3

build_with_api symbolize "$HERE/symbolize.c"
export SYMBOLIZE=$SCRATCH/symbolize

# prepare libc|cxx|rust: makes ./binary, ./debug (which holds its DWARF), ./addresses, and
# ./bare.prof, a profile of those addresses.
prepare() {
  case $1 in
  libc) ln -s "$(realpath "$(gcc -print-file-name=libc.so.6)")" binary ;;
  cxx) g++ -O2 -g "$HERE/templates.cc" -o binary ;;
  rust) rustc -O -g "$HERE/nest.rs" -o binary ;;
  esac
  if [[ $1 == libc ]]; then
    ln -s "/usr/lib/debug/$(build_id_path binary)" debug
    [[ -e debug ]] || fail "libc has no debug file: install libc6-dbg or glibc-debuginfo"
  else
    ln -s binary debug
  fi
  /usr/bin/python3 -B "$HERE/addresses.py" choose debug binary bare.prof >addresses
}
