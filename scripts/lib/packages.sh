# shellcheck shell=bash
# Installs the packages that are missing, on Debian and its relatives; elsewhere it names them.
#
# A row of a list is: Debian's package, Fedora's package, and a command that succeeds when the need
# is met. So a tool that came from somewhere else counts.

readonly PACKAGES_BUILD='
gcc              gcc                 command -v gcc
libc6-dev        glibc-devel         has_header stdio.h
binutils         binutils            command -v objdump
make             make                command -v make
autoconf         autoconf            command -v autoreconf
automake         automake            command -v automake
libtool          libtool             command -v libtoolize
pkg-config       pkgconf-pkg-config  command -v pkg-config
libdwarf-dev     libdwarf-devel      pkg-config --exists libdwarf || has_header libdwarf/libdwarf.h
zlib1g-dev       zlib-devel          pkg-config --exists zlib
libzstd-dev      libzstd-devel       pkg-config --exists libzstd
liblzma-dev      xz-devel            pkg-config --exists liblzma
libjansson-dev   jansson-devel       pkg-config --exists jansson
libcurl4-openssl-dev libcurl-devel   pkg-config --exists libcurl
libmicrohttpd-dev libmicrohttpd-devel pkg-config --exists libmicrohttpd
libiberty-dev    binutils-devel      has_header libiberty/demangle.h || has_header demangle.h
'

readonly PACKAGES_CHECK='
clang            clang               command -v clang++
libclang-rt-dev  compiler-rt         has_clang_sanitizers
clang-format-19  clang19-tools-extra command -v clang-format-19
clang-tidy       clang-tools-extra   command -v clang-tidy
shellcheck       ShellCheck          command -v shellcheck
libcmocka-dev    libcmocka-devel     pkg-config --exists cmocka
libseccomp-dev   libseccomp-devel    pkg-config --exists libseccomp
libgoogle-perftools-dev gperftools-devel has_header gperftools/profiler.h
google-perftools pprof               command -v google-pprof || command -v pprof
musl-tools       musl-gcc            command -v musl-gcc
debuginfod       elfutils-debuginfod command -v debuginfod
valgrind         valgrind            command -v valgrind
strace           strace              command -v strace
heaptrack        heaptrack           command -v heaptrack
python3          python3             test -x /usr/bin/python3
python3-dev      python3-devel       test -x /usr/bin/python3-config
python3-numpy    python3-numpy       /usr/bin/python3 -c "import numpy"
openssl          openssl             command -v openssl
sqlite3          sqlite              command -v sqlite3
zstd             zstd                command -v zstd
default-jdk-headless java-latest-openjdk-devel command -v javac
nodejs           nodejs              command -v node
npm              npm                 command -v npm
node-typescript  typescript          command -v tsc
chromium         chromium            command -v chromium || command -v chromium-browser
rustc            rust                rustc --version
rustfmt          rustfmt             rustfmt --version
pyflakes3        python3-pyflakes    command -v pyflakes3
cmake            cmake               command -v cmake
curl             curl                command -v curl
redis-server     redis               command -v redis-server
redis-tools      redis               command -v redis-benchmark
llvm             llvm                command -v llvm-symbolizer && command -v llvm-dwp
lld              lld                 command -v ld.lld
dwz              dwz                 command -v dwz
xz-utils         xz                  command -v xz
time             time                test -x /usr/bin/time
git              git                 command -v git
util-linux       util-linux          command -v setpriv
binutils-gold    binutils-gold       command -v dwp
abigail-tools    libabigail          command -v abidw && command -v abidiff
gcc-aarch64-linux-gnu gcc-aarch64-linux-gnu command -v aarch64-linux-gnu-gcc
libc6-dev-arm64-cross sysroot-aarch64-glibc aarch64-linux-gnu-gcc -E -include stdio.h -xc /dev/null
libc6-dbg        glibc-debuginfo     has_libc_debug_file
'

readonly PACKAGES_CROSS='
gcc-aarch64-linux-gnu gcc-aarch64-linux-gnu command -v aarch64-linux-gnu-gcc
libc6-dev-arm64-cross sysroot-aarch64-glibc test -e /usr/aarch64-linux-gnu/include/stdio.h
qemu-user        qemu-user           command -v qemu-aarch64
'

readonly PACKAGES_HOSTS='
g++              gcc-c++             command -v g++
golang-go        golang              command -v go
libunwind-dev    libunwind-devel     pkg-config --exists libunwind
libjemalloc-dev  jemalloc-devel      has_header jemalloc/jemalloc.h
'

readonly PACKAGES_SYSTEMS='
debootstrap      debootstrap         command -v debootstrap
git              git                 command -v git
'

has_header() { gcc -E - <<<"#include <$1>"; }

has_libc_debug_file() {
  local id
  id=$(readelf -n "$(gcc -print-file-name=libc.so.6)" | awk '/Build ID/ { print $3 }')
  test -e "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
}

has_clang_sanitizers() {
  compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.tsan*"
}

# packages_missing debian|fedora LIST: prints the names of those that are missing, on one line.
packages_missing() {
  local debian fedora probe
  while read -r debian fedora probe; do
    if [[ -z $debian ]] || eval "$probe" </dev/null >/dev/null 2>&1; then continue; fi
    if [[ $1 == debian ]]; then echo "$debian"; else echo "$fedora"; fi
  done <<<"$2" | sort -u | xargs
}

# packages_apt ARGUMENT...: runs apt-get as root, waiting for any other that is running.
packages_apt() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

# packages_install build|hosts|check|cross|systems: leaves stdin and stdout alone.
packages_install() {
  local list=$PACKAGES_BUILD missing
  case $1 in
  hosts) list+=$PACKAGES_HOSTS ;;
  check) list+=$PACKAGES_HOSTS$PACKAGES_CHECK ;;
  cross) list+=$PACKAGES_CROSS ;;
  systems) list=$PACKAGES_SYSTEMS ;;
  esac
  read -ra missing <<<"$(packages_missing debian "$list")"
  ((${#missing[@]})) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "Some packages are missing. Install them, then run this again."
    echo "  On Fedora:  dnf install $(packages_missing fedora "$list")"
    echo "  Elsewhere, the equivalents of Debian's:  ${missing[*]}"
    return 1
  fi
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Some packages are missing. As root, run:  apt-get install ${missing[*]}"
    return 1
  fi
  echo "Installing ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that we need.
  packages_apt update || true
  packages_apt install -y --no-install-recommends "${missing[@]}"
} </dev/null >&2
