"""Chooses addresses in a file, and compares what is said of them with llvm-symbolizer.

  addresses.py choose DEBUG_FILE BINARY PROFILE    prints them, and writes a profile without names
  addresses.py all BINARY PROFILE [EXPORTED]       writes one of all the code, or of one function
  addresses.py compare DEBUG_FILE PROFILE          judges that profile once it has been named
"""
import collections
import gzip
import json
import os
import random
import re
import subprocess
import sys

from wire import decode, encode, scalar

ADDRESS_COUNT = 2000
LEAST_PERCENT = 99.5


def output_of(*command, text=None):
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def functions(path, *options):
    """Yields each function's name, start and size."""
    for row in output_of("nm", "--defined-only", "-S", *options, path).splitlines():
        fields = row.split()
        if len(fields) == 4 and fields[2] in "tTwWi":
            yield fields[3].split("@")[0], int(fields[0], 16), int(fields[1], 16)


def choose(path):
    """Every byte of every function is as likely as any other."""
    spans = {range(start, start + size) for _, start, size in functions(path)}
    code = sorted({address for span in spans for address in span})
    return random.Random(os.environ.get("TEST_SEED", "")).sample(code, ADDRESS_COUNT)


def write_profile(path, binary, addresses):
    """Has one sample at each address, with the binary loaded where it was linked."""
    headers = output_of("readelf", "-lnW", binary)
    code = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", headers)
    offset, start, size = (int(number, 16) for number in code.groups())
    strings = "", "samples", "count", os.path.realpath(binary), re.search(r"Build ID: (\w+)", headers)[1]
    fields = [(6, text.encode()) for text in strings]
    fields.append((1, encode((1, 1), (2, 2))))
    fields.append((3, encode((1, 1), (2, start), (3, start + size), (4, offset), (5, 3), (6, 4))))
    for location, address in enumerate(addresses, 1):
        fields.append((4, encode((1, location), (2, 1), (3, address))))
        fields.append((2, encode((1, location), (2, 1))))
    with open(path, "wb") as file:
        file.write(encode(*fields))


def frame(name, file, line):
    return name, os.path.normpath(file) if file else "", line


def peer_frame(entry, objects):
    """Undoes two habits of the peer. For code without DWARF, it gives the name of the object file
    as the source. And it repeats a relative build folder, as in ./malloc/./malloc/malloc.c."""
    if entry["Line"] == 0 and entry["FileName"] in objects:
        return frame(entry["FunctionName"], "", 0)
    file = re.sub(r"^(\./.+/)\1", r"\1", entry["FileName"])
    return frame(entry["FunctionName"], file, entry["Line"])


def without_split_calls(entries):
    """Where gcc has split a function and inlined one part into the other, the peer shows a call from
    the function's first line to itself. The outermost function may go by an alias."""
    kept = []
    for entry in entries:
        inner = kept[-1] if kept and not entry["FileName"].endswith(".rs") else None
        place = entry["StartFileName"], entry["Line"], entry["StartLine"]
        if inner and place == (inner["StartFileName"], inner["StartLine"], inner["StartLine"] or None) and (
                entry is entries[-1] or entry["FunctionName"] == inner["FunctionName"]):
            inner["FunctionName"] = entry["FunctionName"]
        else:
            kept.append(entry)
    return kept


def peer_chains(path, addresses):
    objects = set(re.findall(r" a (.+)", output_of("nm", "--debug-syms", path)))
    command = "llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={path}"
    for row in output_of(*command, text="".join(f"{a:#x}\n" for a in addresses)).splitlines():
        yield [peer_frame(entry, objects) for entry in without_split_calls(json.loads(row)["Symbol"])]


def our_chains(path):
    with gzip.open(path) as file:
        profile = decode(file.read())
    strings = [text.decode() for text in profile[6]]
    places = {
        scalar(function, 1): (strings[scalar(function, 3)], strings[scalar(function, 4)])
        for function in map(decode, profile[5])
    }
    return {
        scalar(location, 3): [
            frame(*places[scalar(line, 1)], scalar(line, 2)) for line in map(decode, location[4])
        ]
        for location in map(decode, profile[4])
    }


def agree(ours, theirs, starts):
    """The outermost function may go by an alias, and so may its copies that are inlined into it. The
    peer leaves out the scope of a function that has no linkage name."""
    if [frame[1:] for frame in ours] != [frame[1:] for frame in theirs]:
        return False
    for (name, *_), (other, *_) in zip(ours, theirs):
        symbol = other.split("@")[0]
        is_alias = name == ours[-1][0] and (starts[name] & starts[symbol] or name.startswith(symbol + "."))
        if name != symbol and not is_alias and not name.endswith("::" + symbol):
            return False
    return True


def compare(path, profile):
    starts = collections.defaultdict(set)
    for name, start, _ in functions(path):
        starts[name].add(start)
    addresses, ours = choose(path), our_chains(profile)
    theirs = dict(zip(addresses, peer_chains(path, addresses)))
    wrong = [a for a in addresses if not agree(ours[a], theirs[a], starts)]
    for address in wrong[:10]:
        print(f"{address:#x}\n  ours   {ours[address]}\n  theirs {theirs[address]}")
    percent = 100 - 100 * len(wrong) / len(addresses)
    inlined = sum(len(chain) > 1 for chain in theirs.values())
    print(f"{percent:.2f}% of {len(addresses)} addresses agree; {inlined} are in inlined calls")
    return percent >= LEAST_PERCENT and inlined > len(addresses) / 10


if sys.argv[1] == "choose":
    chosen = choose(sys.argv[2])
    write_profile(sys.argv[4], sys.argv[3], chosen)
    print("\n".join(f"{address:#x}" for address in chosen))
elif sys.argv[1] == "all":
    wanted = sys.argv[4:]
    listed = functions(sys.argv[2], *(["-D"] if wanted else []))
    spans = [range(at, at + size) for name, at, size in listed if wanted in ([], [name])]
    write_profile(sys.argv[3], sys.argv[2], sorted({a for span in spans for a in span}))
else:
    sys.exit(not compare(*sys.argv[2:]))
