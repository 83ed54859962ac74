"""Chooses addresses in a file, and compares what is said of them with llvm-symbolizer.

  addresses.py choose DEBUG_FILE             prints the addresses
  addresses.py compare DEBUG_FILE ANSWERS    judges cpuprof-dwarf's answers for them
"""
import collections
import json
import os
import random
import subprocess
import sys

ADDRESS_COUNT = 2000
LEAST_PERCENT = 99.5


def output_of(*command, text=None):
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def functions(path):
    """Yields each function's name, start and size."""
    for row in output_of("nm", "--defined-only", "-S", path).splitlines():
        fields = row.split()
        if len(fields) == 4 and fields[2] in "tTwWi":
            yield fields[3].split("@")[0], int(fields[0], 16), int(fields[1], 16)


def choose(path):
    """Every byte of every function is as likely as any other."""
    spans = {range(start, start + size) for _, start, size in functions(path)}
    code = sorted({address for span in spans for address in span})
    return random.Random(os.environ.get("TEST_SEED", "")).sample(code, ADDRESS_COUNT)


def frame(name, file, line):
    return name, os.path.normpath(file) if file else "", int(line)


def peer_chains(path, addresses):
    command = "llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={path}"
    for row in output_of(*command, text="".join(f"{a:#x}\n" for a in addresses)).splitlines():
        yield [frame(f["FunctionName"], f["FileName"], f["Line"]) for f in json.loads(row)["Symbol"]]


def our_chains(path):
    chains = {}
    with open(path, encoding="utf-8") as rows:
        for row in rows:
            address, count = row.split()
            chain = [frame(*next(rows).split("\t")[:3]) for _ in range(int(count))]
            chains[int(address, 16)] = chain
    return chains


def agree(ours, theirs, starts):
    """The peer names the outermost function by a symbol: an alias, or a piece such as f.cold."""
    if not ours:
        return len(theirs) == 1 and theirs[0][2] == 0
    if ours[:-1] != theirs[:-1] or ours[-1][1:] != theirs[-1][1:]:
        return False
    name, symbol = ours[-1][0], theirs[-1][0].split("@")[0]
    return any(name == other or starts[name] & starts[other] for other in (symbol, symbol.split(".")[0]))


def compare(path, answers):
    starts = collections.defaultdict(set)
    for name, start, _ in functions(path):
        starts[name].add(start)
    addresses, ours = choose(path), our_chains(answers)
    theirs = dict(zip(addresses, peer_chains(path, addresses)))
    wrong = [a for a in addresses if not agree(ours.get(a), theirs[a], starts)]
    for address in wrong[:10]:
        print(f"{address:#x}\n  ours   {ours.get(address)}\n  theirs {theirs[address]}")
    percent = 100 - 100 * len(wrong) / len(addresses)
    inlined = sum(len(chain) > 1 for chain in theirs.values())
    print(f"{percent:.2f}% of {len(addresses)} addresses agree; {inlined} are in inlined calls")
    return percent >= LEAST_PERCENT and inlined > len(addresses) / 10


if sys.argv[1] == "choose":
    print("\n".join(f"{address:#x}" for address in choose(sys.argv[2])))
else:
    sys.exit(not compare(*sys.argv[2:]))
