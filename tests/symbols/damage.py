"""damage.py FILE SEED PATTERN: spoils one section whose name matches, or its header, in place.

The pattern "headers" spoils the table of sections. Nothing that the loader reads is touched.
"""
import os
import random
import re
import struct
import sys

HEADER_SIZE = 64
TABLE_FIELDS = [(0x28, 8), (0x3A, 2), (0x3C, 2), (0x3E, 2)]  # offset, entry size, count, names


def sections(image):
    """Yields each section's name, header offset, offset and size."""
    (table,) = struct.unpack_from("=Q", image, 0x28)
    count, names_index = struct.unpack_from("=HH", image, 0x3C)
    (names,) = struct.unpack_from("=Q", image, table + names_index * HEADER_SIZE + 24)
    for header in range(table, table + count * HEADER_SIZE, HEADER_SIZE):
        name, offset, size = struct.unpack_from("=I20xQQ", image, header)
        yield image[names + name :].split(b"\0")[0].decode(), header, offset, size


def main(path, seed, pattern):
    chance = random.Random(f"{seed} {os.environ.get('TEST_SEED', '')}")
    with open(path, "rb") as file:
        image = bytearray(file.read())
    if pattern == "headers":
        name, (offset, size) = pattern, chance.choice(TABLE_FIELDS)
    else:
        name, header, offset, size = chance.choice(
            [section for section in sections(image) if re.search(pattern, section[0])]
        )
        if chance.random() < 0.25:
            name, offset, size = f"header of {name}", header + 24, HEADER_SIZE - 24
    for _ in range(chance.choice([1, 4, 32])):
        image[offset + chance.randrange(size)] ^= chance.choice([0x80, 0xFF, chance.randrange(1, 256)])
    with open(path, "wb") as file:
        file.write(image)
    print(f"seed {seed}: {name}")


main(*sys.argv[1:])
