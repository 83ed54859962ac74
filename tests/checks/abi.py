"""Describes the public ABI of a library, and compares it with a stored description.

    abi.py describe LIBRARY HEADERS
    abi.py compare LIBRARY HEADERS STORED

HEADERS is the folder of the public headers. The status is 0 for a compatible library, 1 for an
incompatible one, and 77 where the two cannot be compared.

abidiff is given no suppressions, because the one for fields at the end of a struct also hides other
changes. The new fields are cut from the description instead.
"""
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml
from pathlib import Path

ABIDW = """abidw --exported-interfaces-only --drop-undefined-syms --no-corpus-path --no-comp-dir-path
    --no-show-locs --no-elf-needed --no-parameter-names --type-id-style hash""".split()


def give_up(reason):
    print(reason, file=sys.stderr)
    sys.exit(77)


def public_structs(headers):
    text = "".join(path.read_text() for path in Path(headers).rglob("*.h"))
    return set(re.findall(r"\b(?:struct|union) (\w+) \{", text))


def make_opaque(struct):
    kept = {key: struct.get(key) for key in ("name", "is-struct", "id") if key in struct.attrib}
    struct.clear()
    struct.attrib.update(kept, **{"is-declaration-only": "yes"})


def types_used_by(functions, types):
    used, pending = {}, list(functions)
    while pending:
        for part in pending.pop().iter():
            key = part.get("type-id")
            if key in types and key not in used:
                used[key] = types[key]
                pending.append(types[key])
    return [used[key] for key in sorted(used)]


def describe(library, headers):
    """Keeps the symbols, the functions and the types that these use, as one nameless source file.

    A struct that no public header defines is opaque, and a variable is only its symbol and size.
    """
    corpus = xml.fromstring(subprocess.check_output(ABIDW + [library]))
    units = corpus.findall("abi-instr")
    public, types, functions = public_structs(headers), {}, {}
    for unit in units:
        corpus.remove(unit)
        for item in unit:
            if item.tag in ("class-decl", "union-decl") and item.get("name") not in public:
                make_opaque(item)
            if item.tag == "function-decl" and "elf-symbol-id" in item.attrib:
                functions[item.get("elf-symbol-id")] = item
            elif "id" in item.attrib and (len(item) or item.get("id") not in types):
                types[item.get("id")] = item
    if not functions:
        give_up(f"{Path(library).name} has no debug information")
    unit = xml.SubElement(corpus, "abi-instr", {"address-size": "64", "language": "LANG_C11"})
    unit.extend(types_used_by(functions.values(), types))
    unit.extend(functions[key] for key in sorted(functions))
    return corpus


def text_of(corpus):
    xml.indent(corpus, " ")
    # libabigail recognises its files by an opening with single quotes.
    return xml.tostring(corpus, "unicode").replace('"', "'").replace(" />", "/>") + "\n"


def sizes_of_structs(corpus):
    return {struct.get("name"): int(struct.get("size-in-bits"))
            for struct in corpus.iter("class-decl") if "size-in-bits" in struct.attrib}


def cut_added_fields(new, old):
    """Each struct cpuprof_* either begins with its size or is handed out by pointer, so may grow."""
    old_sizes = sizes_of_structs(old)
    for struct in new.iter("class-decl"):
        size = old_sizes.get(struct.get("name"))
        if size and struct.get("name").startswith("cpuprof_"):
            for member in struct.findall("data-member"):
                if int(member.get("layout-offset-in-bits")) >= size:
                    struct.remove(member)
                    struct.set("size-in-bits", str(size))


def promises(corpus):
    """What must stay, though abidiff takes its loss for harmless or does not look."""
    for symbol in corpus.iter("elf-symbol"):
        version = symbol.get("version", "none")
        size = f" and {symbol.get('size')} bytes" if "size" in symbol.attrib else ""
        yield f"the symbol {symbol.get('name')} with version {version}{size}"
    for struct in corpus.iter("class-decl"):
        for field in struct.iter("var-decl"):
            if field.get("name") != "reserved":
                yield f"the field {struct.get('name')}.{field.get('name')}"
    for value in corpus.iter("enumerator"):
        yield f"the enumerator {value.get('name')} = {value.get('value')}"


def is_compatible(new, stored):
    old = xml.parse(stored).getroot()
    if new.get("architecture") != old.get("architecture"):
        give_up(f"the stored ABI is for {old.get('architecture')}, not {new.get('architecture')}")
    cut_added_fields(new, old)
    broken = sorted(set(promises(old)) - set(promises(new)))
    for promise in broken:
        print(f"gone or changed: {promise}", flush=True)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text_of(new))
        file.flush()
        command = ["abidiff", "--no-default-suppression", "--no-added-syms", stored, file.name]
        return subprocess.call(command) == 0 and not broken


if sys.argv[1:2] == ["describe"] and len(sys.argv) == 4:
    sys.stdout.write(text_of(describe(*sys.argv[2:])))
elif sys.argv[1:2] == ["compare"] and len(sys.argv) == 5:
    sys.exit(0 if is_compatible(describe(*sys.argv[2:4]), sys.argv[4]) else 1)
else:
    sys.exit(__doc__)
