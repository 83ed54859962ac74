# Reads docs/architecture.md, and then lines of the form FILE:LINE:#include "HEADER.
#
# In the table of folders, a row gives a part of src/ and the beginnings of the headers that it may
# include. A file follows the longest row that its path begins with. In the table of outside headers,
# a row gives the beginning of a header and the parts that may include it.

function begins(text, start) { return index(text, start) == 1 }

function refuse(message) {
  print message
  failed = 1
}

# Notes that the row's first name goes with each name in its last cell.
function read_row(table, cells, count, names, first, i) {
  count = split($0, cells, "|")
  split(cells[2], names, "`")
  first = names[2]
  if (table == "folders")
    parts[first]
  count = split(cells[count - 1], names, "`")
  for (i = 2; i < count; i += 2)
    uses[table, first, names[i]] = 0
}

# Whether a row of the table has a pair of names that these two begin with.
function allows(table, first, second, key, names) {
  for (key in uses) {
    split(key, names, SUBSEP)
    if (names[1] == table && begins(second, names[3]) &&
        (table == "folders" ? first == names[2] : begins(first, names[2])))
      return ++uses[key]
  }
  return 0
}

function owner_of(header, key, names) {
  for (key in uses) {
    split(key, names, SUBSEP)
    if (names[1] == "outside" && begins(header, names[2]))
      return names[3]
  }
  return ""
}

function part_of(path, part, longest) {
  for (part in parts)
    if (begins(path, part) && length(part) > length(longest))
      longest = part
  return longest
}

FILENAME != "-" {
  if (/^\| `src\/` \|/)
    table = "folders"
  else if (/^\| Outside header \|/)
    table = "outside"
  else if (!/^\|/)
    table = ""
  else if (table != "" && /`/)
    read_row(table)
  next
}

{
  split($0, fields, ":")
  file = fields[1]
  header = fields[3]
  sub(/^[^"<]*["<]/, "", header)
  folder = substr(file, 1, index(file, "/"))
  part = part_of(file)
  if (part == "")
    refuse(file " is not in the table")
  else if (owner_of(header) != "") {
    if (!allows("outside", header, file))
      refuse(file ":" fields[2] ": only " owner_of(header) " may include " header)
  } else if (header ~ /\.\./ || ((fields[3] ~ /"/ || part_of(header) != "") &&
             !begins(header, folder) && !allows("folders", part, header)))
    refuse(file ":" fields[2] ": " part " may not include " header)
}

END {
  for (key in uses) {
    split(key, names, SUBSEP)
    if (!uses[key] && names[1] == "folders")
      refuse(names[2] " does not include " names[3] ": take it out of the table")
    else if (!uses[key])
      refuse(names[3] " does not include " names[2] ": take it out of the table")
  }
  exit failed
}
