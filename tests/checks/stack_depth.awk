# Finds the call chain that needs the most stack, and fails if that is above `limit` bytes.
#
# Reads, for each object, what -fstack-usage wrote and then `objdump -tdr`. With -ffunction-sections
# every reference to another function has a relocation, and each counts as a call. Calls through
# pointers are not seen. `extra` is what the compiler's figure leaves out of each frame.

# The compiler's name for a symbol or a section: without a clone's number or a cold part's suffix.
function plain(name) {
  sub(/[-+]0x[0-9a-f]+$/, "", name)
  sub(/^\.text\.((unlikely|hot)\.)?/, "", name)
  gsub(/\.([0-9]+|cold|localalias)|\$local/, "", name)
  return name
}

function complain(text) {
  print text
  failed = 1
}

function need(node,    parts, names, count, i, callee, bytes, most) {
  if (node in total) return total[node]
  if (node in active) {
    complain("recursion through " label[node])
    return 0
  }
  active[node] = 1
  split(node, parts, SUBSEP)
  count = split(calls[node], names, " ")
  for (i = 1; i <= count; i++) {
    callee = ((parts[1], names[i]) in frame) ? (parts[1] SUBSEP names[i]) : global[names[i]]
    if (callee != "" && (bytes = need(callee)) > most) {
      most = bytes
      deepest[node] = callee
    }
  }
  delete active[node]
  return total[node] = frame[node] + most
}

FNR == 1 {
  unit = FILENAME
  sub(/\.[a-z]+$/, "", unit)
}

FILENAME ~ /\.su$/ {
  name = $(NF - 2)
  sub(/.*:/, "", name)
  name = plain(name)
  if ($NF == "dynamic") complain("unbounded frame in " name)
  if ($(NF - 1) + extra >= frame[unit, name]) frame[unit, name] = $(NF - 1) + extra
  label[unit, name] = name
  next
}

/^[0-9a-f]+ g +F / { global[plain($NF)] = unit SUBSEP plain($NF) }

/^[0-9a-f]+ <.*>:$/ {
  symbol = substr($2, 2, length($2) - 3)
  current = plain(symbol)
}

($2 ~ /^R_/ && plain($3) != current) { calls[unit, current] = calls[unit, current] " " plain($3) }

($2 ~ /^(callq?|bl)$/ && $NF == "<" symbol ">") || ($2 ~ /PLT32|CALL26/ && plain($3) == current) {
  complain("recursion through " current)
}

END {
  for (node in frame) if (need(node) >= worst) { worst = need(node); top = node }
  if (top == "") complain("no function was found")
  for (node = top; node != ""; node = deepest[node]) chain = chain " " label[node] ":" frame[node]
  print worst " bytes:" chain
  if (worst > limit) complain("more than " limit " bytes of stack")
  exit failed
}
