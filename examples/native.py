"""Profiles the native code under a part of a Python program: the interpreter and its extensions.

    python3 native.py top.txt
    CPUPROFILE_TIMELINE=1 python3 native.py cpu.prof && cpuprof spans cpu.prof
"""
import contextlib
import ctypes
import os
import sys
import time
from typing import Iterator

cpuprof = ctypes.CDLL("libcpuprof.so.0")
cpuprof.cpuprof_last_error.restype = ctypes.c_char_p


def check(status: int) -> None:
    if status < 0:
        raise OSError(-status, os.fsdecode(cpuprof.cpuprof_last_error()))


@contextlib.contextmanager
def span(name: str) -> Iterator[None]:
    """Marks a request. A span belongs to its thread, so there must be no await inside."""
    check(cpuprof.cpuprof_span_begin(name.encode()))
    try:
        yield
    finally:
        check(cpuprof.cpuprof_span_end())


check(cpuprof.cpuprof_start(0, 0))
end = time.process_time() + 0.2
while time.process_time() < end:
    with span("squares"):
        sum(i * i for i in range(10000))
check(cpuprof.cpuprof_stop_to_file(os.fsencode(sys.argv[1] if sys.argv[1:] else "cpu.prof")))
