"""Profiles the native code under a part of a Python program: the interpreter and its extensions.

    python3 native.py top.txt
"""
import ctypes
import os
import sys
import time

cpuprof = ctypes.CDLL("libcpuprof.so.0")
cpuprof.cpuprof_last_error.restype = ctypes.c_char_p


def check(status):
    if status < 0:
        raise OSError(-status, os.fsdecode(cpuprof.cpuprof_last_error()))


check(cpuprof.cpuprof_start(0, 0))
end = time.process_time() + 0.2
while time.process_time() < end:
    sum(i * i for i in range(10000))
check(cpuprof.cpuprof_stop_to_file(os.fsencode(sys.argv[1] if sys.argv[1:] else "cpu.prof")))
