#!/usr/bin/env bash
# Runs one test for make check or scripts/cross-check, in place of automake's driver, which knows
# only one result for each test.
#
# usage: driver.sh --test-name NAME --log-file LOG --trs-file RESULTS [OPTION VALUE...] -- COMMAND...
#
# Each line "skipped: REASON" in the test's output is a SKIP of its own, and so is each case that
# cmocka skips. The exit status gives the result of the rest: 0 is PASS, 77 means that nothing
# else ran, and any other is FAIL.
set -u
# No test may ask a debuginfod server that it has not started itself.
unset "${!DEBUGINFOD_@}"

name='' log='' results='' has_colour=no
while (($# > 1)) && [[ $1 != -- ]]; do
  case $1 in
  --test-name) name=$2 ;;
  --log-file) log=$2 ;;
  --trs-file) results=$2 ;;
  --color-tests) has_colour=$2 ;;
  esac
  shift 2
done
if [[ -z $name || -z $log || -z $results || ${1-} != -- ]] || (($# < 2)); then
  echo "usage: driver.sh --test-name NAME --log-file LOG --trs-file RESULTS -- COMMAND..." >&2
  exit 2
fi
shift

# cmocka names a skipped case again in its summary, so only the line that ends a case counts.
skip_reasons() {
  awk '/^skipped: / { print substr($0, 10); has_reason = 1 }
    /^\[ RUN +\]/ { in_case = 1; has_reason = 0 }
    /^\[ +SKIPPED \]/ && in_case && !has_reason { print $NF ": no reason given" }
    /^\[ +(OK|SKIPPED|FAILED) +\]/ { in_case = 0 }' "$log"
}

cmocka_skipped_every_case() { grep -qaE '^\[ +SKIPPED \]' "$log" && ! grep -qaE '^\[ +OK \]' "$log"; }

# report PASS|FAIL|SKIP [REASON]
report() {
  local -A colours=([PASS]=$'\e[0;32m' [FAIL]=$'\e[0;31m' [SKIP]=$'\e[1;34m')
  local word=$1
  [[ $has_colour != yes ]] || word=${colours[$1]}$1$'\e[m'
  echo "$word: $name${2:+: $2}"
  echo ":test-result: $1${2:+ $2}" >>"$results"
}

trap 'rm -f "$log" "$results"; exit 130' HUP INT PIPE TERM
: >"$log"
"$@" >>"$log" 2>&1
status=$?

mapfile -t reasons < <(skip_reasons)
case $status in
0) if cmocka_skipped_every_case; then result=SKIP; else result=PASS; fi ;;
77) result=SKIP ;;
*) result=FAIL ;;
esac
if [[ $result == SKIP ]] && ((${#reasons[@]} == 0)); then
  last_line=$(tail -n 1 "$log")
  reasons=("${last_line:-no reason given}")
fi

: >"$results"
[[ $result == SKIP ]] || report $result
for reason in "${reasons[@]}"; do report SKIP "$reason"; done

recheck=no copy=yes
[[ $result != FAIL ]] || recheck=yes
[[ $result != PASS ]] || ((${#reasons[@]})) || copy=no
printf ':%s\n' "global-test-result: $result" "recheck: $recheck" "copy-in-global-log: $copy" >>"$results"
echo "$result $name (exit status: $status)" >>"$log"
