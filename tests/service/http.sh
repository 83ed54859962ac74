#!/usr/bin/env bash
# /debug/pprof/ of a preloaded Python, as pprof and other clients see it.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

require go /usr/bin/python3
[[ -e $BUILDDIR/.libs/cpuprof-http.so ]] || skip "configured --without-http"
PPROF=$(go tool -n pprof) PPROF_TMPDIR=$SCRATCH /usr/bin/python3 -B "$SRCDIR/tests/service/http_test.py" -v "$@"
