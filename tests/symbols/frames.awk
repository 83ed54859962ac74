# Prints the heaviest stack in the output of `pprof -raw`, innermost first, a frame on each line:
#   FUNCTION FILE:LINE called|inlined
/^Samples:/ { part = "samples"; next }
/^Locations/ { part = "locations"; next }
/^Mappings/ { part = "" }

part == "samples" && $2 ~ /^[0-9]+:$/ { stacks[substr($0, index($0, ":") + 1)] += $2 }

part == "locations" {
  if ($1 ~ /^[0-9]+:$/) {
    id = $1 + 0
    sub(/^ *[0-9]+: 0x[0-9a-f]+ (M=[0-9]+ )?/, "")
  } else {
    frames[id] = frames[id] " inlined\n"
  }
  sub(/^ +/, "")
  sub(/ s=[0-9]+.*/, "")
  if ($NF ~ /:[0-9]+:[0-9]+$/) sub(/:[0-9]+$/, "") # Later versions of pprof add the column.
  frames[id] = frames[id] $0
}

END {
  for (stack in stacks) {
    count = split(stack, ids, " ")
    text = ""
    for (i = 1; i <= count; i++) text = text frames[ids[i]] " called\n"
    if (text ~ /^\[(unsampled|lost)\]/) continue
    weights[text] += stacks[stack]
    if (weights[text] > most) { most = weights[text]; heaviest = text }
  }
  printf "%s", heaviest
}
