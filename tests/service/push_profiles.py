"""Writes to stdout the pprof profile that the argument names. Each sample has the value 5."""
import sys

strings = {b"": 0}


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def text(number, value):
    value = value if isinstance(value, bytes) else value.encode()
    return field(number, strings.setdefault(value, len(strings)))


def sample(*labels):
    pairs = (text(1, key) + (field(3, value) if isinstance(value, int) else text(2, value))
             for key, value in labels)
    return field(2, field(1, 1) + field(2, 5) + b"".join(field(3, pair) for pair in pairs))


def mapping(number):
    return field(3, field(1, number) + field(2, number << 12) + field(3, number + 1 << 12)
                 + text(5, "/%01000d" % number))


PROFILES = {
    "crowded": lambda: sample(("thread", "t"), *(("k%02d" % i, "v") for i in range(40))),
    "clashing": lambda: sample(("zone", "b"), ("service.name", "c"), ("__name__", "d"),
                               ("cpuprof_process", "e"), ("a-b", "f"), ("a_b", "g"), ("a.b", "h")),
    "long": lambda: sample((2000 * "k", "v"), ("value", 1000 * b"\xff")),
    "numbers": lambda: b"".join(sample(*(("n%d" % i, j) for i in range(101))) for j in (1, 2)),
    "plugins": lambda: sample() + b"".join(mapping(i) for i in range(1, 3000)),
    "comments": lambda: sample() + b"".join(text(13, "%01000d" % i) for i in range(3000)),
}
body = (field(1, text(1, "samples") + text(2, "count")) + field(5, field(1, 1) + text(2, "main"))
        + field(4, field(1, 1) + field(4, field(1, 1))) + PROFILES[sys.argv[1]]())
sys.stdout.buffer.write(body + b"".join(field(6, string) for string in strings))
