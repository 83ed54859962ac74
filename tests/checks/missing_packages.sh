#!/usr/bin/env bash
# configure and the scripts name the package that is missing.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
# shellcheck source=scripts/lib/packages.sh
source "$SRCDIR/scripts/lib/packages.sh"

# Runs configure with a pkg-config that denies having one module.
configure_without() {
  printf '#!/bin/sh\ncase " $* " in *" %s "*) exit 1 ;; esac\nexec pkg-config "$@"\n' "$1" >denier
  chmod +x denier
  [[ ! -e config.cache ]] || sed -i '/^pkg_cv_/d' config.cache
  PKG_CONFIG=$PWD/denier source/configure --config-cache --no-create
}

configure_names_the_missing_package() {
  # Links, because configure refuses a source folder that holds a build of its own.
  mkdir source
  ln -s "$SRCDIR"/{configure,build-aux,include} source
  configure_without nothing >configure.out 2>&1 || fail "$(tail configure.out)"
  expect_failure 'install zlib1g-dev ' configure_without zlib
  expect_failure 'install libzstd-dev ' configure_without libzstd
  expect_failure 'install libjansson-dev ' configure_without jansson
  expect_failure 'install libcurl4-openssl-dev ' configure_without libcurl
}

# Makes bin/ the PATH of a machine that has all that a build needs, but for the programs named.
machine_without() {
  local program
  mkdir bin
  for program in sort xargs echo env; do ln -s "$(type -P $program)" bin; done
  for program in gcc objdump make autoreconf automake libtoolize pkg-config apt-get; do
    [[ " $* " != *" $program "* ]] || continue
    printf '#!/bin/sh\necho "$*" >>%s.calls\n' $program >bin/$program
  done
  printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
  find bin -type f -exec chmod +x {} +
}

install_on_machine() { (PATH=$PWD/bin && packages_install build); }

the_installer_does_nothing_when_nothing_is_missing() {
  machine_without
  install_on_machine
  [[ ! -e apt-get.calls ]] || fail "apt-get was called"
}

the_installer_asks_only_for_what_is_missing() {
  machine_without make libtoolize
  install_on_machine >stdout
  expect_match 'install -y --no-install-recommends libtool make$' apt-get.calls
  [[ ! -s stdout ]] || fail "stdout belongs to the profiled program"
}

the_installer_names_the_packages_where_there_is_no_apt() {
  machine_without pkg-config apt-get
  expect_failure 'dnf install .*libzstd-devel .*zlib-devel' install_on_machine
}

run_tests configure_names_the_missing_package the_installer_does_nothing_when_nothing_is_missing \
  the_installer_asks_only_for_what_is_missing the_installer_names_the_packages_where_there_is_no_apt
