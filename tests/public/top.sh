# shellcheck shell=bash
# shellcheck disable=SC2034 # its variables are for the tests that source it
# What the tests of other tools' files share. It moves to a scratch folder.
# shellcheck source=tests/checks/common.sh
source "$SRCDIR/tests/checks/common.sh"
require python3

status=0

# top FILE: sets total, unit, hottest and hottest_self. Warnings go to ./warnings.
top() {
  "$BUILDDIR/cpuprof" top --json "$1" >top.json 2>warnings || {
    cat warnings
    total=unread hottest=unread
    return
  }
  IFS=$'\t' read -r total unit hottest_self hottest < <(python3 -c '
import json
top = json.load(open("top.json"))
first = top["functions"][0]
print(top["total"], top["unit"], first["self"], first["name"], sep="\t")')
}

# expect WHAT ACTUAL EXPECTED
expect() {
  [[ $2 == "$3" ]] && return
  echo "$1 is '$2', not '$3'"
  status=1
}

total='' unit='' hottest='' hottest_self=''
