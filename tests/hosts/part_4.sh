#!/usr/bin/env bash
# shellcheck source=tests/hosts/runner.sh
source "$SRCDIR/tests/hosts/runner.sh"
hosts_test_part 4 4
