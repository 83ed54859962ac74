# shellcheck shell=bash
# Counts the results that tests/support/driver.sh leaves.

passed=0 failed=0 skipped=0

# report_results FOLDER: adds its results to the counts, and prints the log of each test that failed.
# A test has a result for each case that it skipped, and one for the rest.
report_results() {
  local result word failed_before
  while IFS= read -r result; do
    failed_before=$failed
    grep -q '^:test-result: ' "$result" || failed=$((failed + 1))
    while read -r _ word _; do
      case $word in
      PASS) passed=$((passed + 1)) ;;
      SKIP) skipped=$((skipped + 1)) ;;
      *) failed=$((failed + 1)) ;;
      esac
    done < <(grep -a '^:test-result: ' "$result")
    ((failed > failed_before)) || continue
    printf '\n==== %s\n' "${result%.trs}.log"
    tail -n 200 "${result%.trs}.log"
  done < <(find "$1" -name '*.trs' | sort)
}

# Exits, with 1 if any failed.
report_totals() {
  echo "$passed passed, $failed failed, $skipped skipped"
  exit $((failed > 0))
}
