#!/usr/bin/env bash
# The archive holds every file that git tracks, and no result of a test.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"

require git
[[ -e $SRCDIR/.git ]] || skip "the source is not a git clone"

MAKEFLAGS='' make -C "$BUILDDIR" distdir distdir="$SCRATCH/dist" >dist.out 2>&1 ||
  fail "$(tail -n 30 dist.out)"
git -C "$SRCDIR" ls-files | grep -vxF .gitignore | sort >tracked.txt
find dist -type f -printf '%P\n' | sort >packed.txt
missing=$(comm -23 tracked.txt packed.txt)
[[ -z $missing ]] || fail "list these in a local.mk: $missing"
if grep -E '\.(log|trs)$' packed.txt; then fail "the archive holds results of tests"; fi
