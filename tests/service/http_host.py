"""A host that evaluates each line of its input, and prints the result."""
import ctypes
import os
import subprocess
import sys
import threading
import time
import warnings
import zlib

# Python 3.12 and later warn of a fork in a process with threads, and count the profiler's.
warnings.filterwarnings("ignore", r"This process \(pid=\d+\) is multi-threaded", DeprecationWarning)

library = ctypes.CDLL(None)
rounds = []
kept = []


class Response(ctypes.Structure):
    _fields_ = [("status", ctypes.c_int), ("type", ctypes.c_char_p), ("headers", ctypes.c_void_p),
                ("body", ctypes.c_void_p), ("size", ctypes.c_size_t)]


def respond(method, target, body=b""):
    out = ctypes.POINTER(Response)()
    assert library.cpuprof_http_respond(method.encode(), target.encode(), body,
                                        ctypes.c_size_t(len(body)), ctypes.byref(out)) == 0
    answer = out[0].status, out[0].type.decode(), ctypes.string_at(out[0].body, out[0].size)
    library.cpuprof_http_response_free(out)
    return answer


def start(address):
    port = ctypes.c_int()
    return library.cpuprof_http_start(address.encode(), None, ctypes.byref(port)) or port.value


def address_of(name):
    return ctypes.cast(getattr(library, name), ctypes.c_void_p).value


def work():
    data = bytes(range(256)) * 2000
    while True:
        before = time.thread_time()
        assert zlib.decompress(zlib.compress(data)) == data
        rounds.append(time.thread_time() - before)
        time.sleep(0.005)


def begin_work():
    threading.Thread(target=work, daemon=True).start()


def run_children():
    subprocess.run([sys.executable, "-c", "pass"], check=True, start_new_session=True)
    if os.fork() == 0:
        names = [open(f"/proc/self/task/{t}/comm").read() for t in os.listdir("/proc/self/task")]
        os._exit("cpuprof-http\n" in names)
    return os.wait()[1]


def daemonize():
    for step in os.setsid, os.getpid:
        if os.fork() != 0:
            os._exit(0)
        step()
    return os.getpid()


print(os.getpid(), flush=True)
for line in sys.stdin:
    print(repr(eval(line)), flush=True)
