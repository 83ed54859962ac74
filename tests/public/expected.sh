#!/usr/bin/env bash
# Other people's profiles give the totals and the hottest functions that their EXPECTED.tsv lists.
# They are not part of the project: the test looks for them beside it.
readonly PROFILES=$SRCDIR/../shared/profiles
# shellcheck source=tests/public/top.sh
source "$SRCDIR/tests/public/top.sh"
[[ -e $PROFILES/EXPECTED.tsv ]] || skip "there is no $PROFILES/EXPECTED.tsv"

# The table's names are mangled as in the files, and its Rust names have no hashes once demangled.
self_of() {
  python3 -c '
import json, re, sys
plain = lambda name: re.sub(r"\[[0-9a-f]+\]", "", name)
names = [plain(name) for name in sys.argv[1:]]
print(sum(f["self"] for f in json.load(open("top.json"))["functions"] if plain(f["name"]) in names))
' "$1" "$(c++filt "$1")"
}

# The table counts all of perf's unnamed frames as [unknown]. We name each after its module.
self_of_unnamed() {
  python3 -c '
import json
print(sum(f["self"] for f in json.load(open("top.json"))["functions"] if f["name"][0] == "["))'
}

count=0
while IFS=$'\t' read -r file format _ expected_total expected_unit expected_hottest _; do
  top "$PROFILES/$file"
  # speedscope's unit "none" is what pprof calls a count.
  expect "the total of $file" "$total $unit" "$expected_total ${expected_unit/#none/count}"
  if [[ $format == perf-script && $expected_hottest == '[unknown]' && $total != unread ]]; then
    expect "in $file, the start of the hottest name" "${hottest:0:1}" '['
    expect "in $file, the unnamed samples" "$(self_of_unnamed)" \
      "$(awk 'after_header && $2 == "[unknown]" { n++ } { after_header = /^[^\t#]/ } END { print n }' \
        "$PROFILES/$file")"
    expected_hottest=-
  fi
  # By value, since several functions may tie for first place.
  [[ $expected_hottest == - || $total == unread ]] ||
    expect "in $file, led by $hottest, $expected_hottest" "$(self_of "$expected_hottest")" \
      "$hottest_self"
  count=$((count + 1))
done < <(tail -n +2 "$PROFILES/EXPECTED.tsv")
echo "$count files"
((count > 0)) && exit $status
