#!/usr/bin/env bash
# Checks one host once, at 1,000 Hz. --wrapped adds the wrapper libraries of the heap and of blocking.
# usage: run.sh [--wrapped] HOST
set -u
: "${SRCDIR:?run this through make check}" "${BUILDDIR:?run this through make check}"
# shellcheck source=tests/hosts/runner.sh
source "$SRCDIR/tests/hosts/runner.sh"

variables=(CPUPROFILE_FREQUENCY=1000)
if [[ ${1-} == --wrapped ]]; then
  variables+=(LD_PRELOAD="$HOST_WRAPPERS $HOST_LIBRARY" "${HOST_WRAPPER_FILES[@]}")
  shift
fi
name=${1:?usage: run.sh [--wrapped] HOST}

command -v go >/dev/null || { echo "skipped: go is not installed" && exit "$HOST_SKIPPED"; }
hosts_begin || exit 1
host_prepare "$name" || exit
host_check "$name" "${variables[@]}" || exit 1
echo
