"""Writes a pprof file with a timeline, by the labels that docs/formats.md describes.

Each line of the input is one of these, with times in milliseconds from the start:

    start UNIX-SECONDS LENGTH
    event STACK WEIGHT END TID [SPREAD] [KEY=VALUE...]      STACK is a;b;c, and END 0 is no time
    span NAME BEGIN END TID [COUNT] [open] [KEY=VALUE...]
"""
import sys

MS = 1000000
strings = {"": 0}
functions = {}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, bytes):
        return varint(number << 3 | 2) + varint(len(value)) + value
    return varint(number << 3) + varint(value)


def text(value):
    return strings.setdefault(value, len(strings))


def sample(stack, values, labels):
    body = b"".join(field(1, functions.setdefault(name, len(functions) + 1)) for name in stack)
    body += b"".join(field(2, value) for value in values)
    for key, value in labels.items():
        if value:
            body += field(3, field(1, text(key)) +
                          (field(2, text(value)) if isinstance(value, str) else field(3, value)))
    return field(2, body)


def value_type(name, unit):
    return field(1, text(name)) + field(2, text(unit))


out = field(1, value_type("samples", "count")) + field(1, value_type("cpu", "nanoseconds"))
out += field(11, value_type("cpu", "nanoseconds")) + field(12, MS)
for kind, name, *words in map(str.split, sys.stdin):
    labels = dict(word.split("=") for word in words if "=" in word)
    numbers = [int(word) for word in words if word.isdigit()] + [0]
    if kind == "start":
        start = int(name) * 1000 * MS
        out += field(9, start) + field(10, numbers[0] * MS)
    elif kind == "event":
        weight, end, tid, spread = numbers[:4]
        out += sample(name.split(";")[::-1], [weight, weight * MS], dict(
            labels, end_timestamp_ns=end and start + end * MS, thread_id=tid, spread_ns=spread * MS))
    else:
        begin, end, tid, count = numbers[:4]
        out += sample([], [0, 0], dict(
            labels, span_name=name, end_timestamp_ns=start + end * MS, thread_id=tid,
            span_length_ns=(end - begin) * MS, span_count=count, span_is_open=int("open" in words)))
for name, number in functions.items():
    out += field(5, field(1, number) + field(2, text(name)))
    out += field(4, field(1, number) + field(4, field(1, number)))
sys.stdout.buffer.write(out + b"".join(field(6, value.encode()) for value in strings))
