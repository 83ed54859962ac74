# shellcheck shell=bash
# Counts the results that automake's test driver leaves.

passed=0 failed=0 skipped=0

# report_results FOLDER: adds its results to the counts, with the log of each that did not pass.
report_results() {
  local result
  while IFS= read -r result; do
    case $(sed -n 's/^:test-result: //p' "$result") in
    PASS) passed=$((passed + 1)) && continue ;;
    SKIP) skipped=$((skipped + 1)) ;;
    *) failed=$((failed + 1)) ;;
    esac
    printf '\n==== %s\n' "${result%.trs}.log"
    tail -n 200 "${result%.trs}.log"
  done < <(find "$1" -name '*.trs' | sort)
}

# Exits, with 1 if any failed.
report_totals() {
  echo "$passed passed, $failed failed, $skipped skipped"
  exit $((failed > 0))
}
