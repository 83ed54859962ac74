"""Just enough of protocol buffers to write and read pprof files."""
import collections


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def encode(*fields):
    """Each field is a number and either an integer or bytes."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def decode(data):
    """Gives the list of values for each field's number."""
    fields, at = collections.defaultdict(list), 0

    def take():
        nonlocal at
        byte, at = data[at], at + 1
        return byte if byte < 0x80 else byte & 0x7F | take() << 7

    while at < len(data):
        key, value = take(), take()
        if key & 7 == 2:
            value, at = data[at : at + value], at + value
        fields[key >> 3].append(value)
    return fields


def scalar(fields, number):
    return (fields[number] or [0])[0]
