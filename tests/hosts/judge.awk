# Holds a host's profiles to its expect line, which is in the variable `expect`.
# The input is `pprof -traces -unit=ns` of each file, after a line "== FILE".

/^== / { file = $2; total[file] = 0; in_stack = 0; next }
/^-+\+-+$/ { stack++; in_stack = 1; weight = 0; next }
!in_stack { next }
$1 ~ /^[0-9]+ns$/ { weight = $1 / 1e6; total[file] += weight; $0 = $2 }
weight && counted[$1] != stack { counted[$1] = stack; ms[file, $1] += weight }

function refuse(reason) { print reason; failed = 1 }

function judge(role, wanted,    part, bound, least, most, f, files, found) {
  split(wanted, part, ":")
  least = 100; most = 1e9
  if (split(part[2], bound, "-") == 2) { least = bound[1]; most = bound[2] }
  else if (part[2] != "") { least = 0.75 * part[2]; most = 1.3 * part[2] }
  for (f in total) {
    if (!ms[f, part[1]]) continue
    files++
    found += ms[f, part[1]]
    if (f in roles && roles[f] != role) refuse(f " mixes parent and child")
    roles[f] = role
  }
  if (files > 1) refuse(part[1] " is in " files " files")
  if (found < least || found > most) refuse(part[1] " has " found + 0 " ms, not " least " to " most)
  else printf "%s %d ms ", part[1], found
}

END {
  count = split(expect, words, " ")
  for (i = 1; i <= count; i++)
    if (split(words[i], pair, "=") == 2 && pair[1] ~ /^(hot|child)$/) judge(pair[1], pair[2])
  for (file in total)
    if (!total[file] && file != "out/cpu.prof") refuse("litter: " file " has no samples")
  exit failed
}
