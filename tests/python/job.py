"""job.py MS PART...: runs each part for about that much CPU time, and prints what it took in ns."""
import asyncio
import ctypes
import multiprocessing
import os
import sys
import threading
import time
import zlib

MS = int(sys.argv[1])
DATA = os.urandom(1 << 16)


def turns(ms=MS):
    end = time.thread_time() + ms / 1000
    while time.thread_time() < end:
        yield


def plain():
    for _ in turns():
        for number in range(5000):
            number *= 3


def compress():
    for _ in turns():
        zlib.compress(DATA)  # into zlib


def numbers():
    for _ in turns():
        numpy.sort(ARRAY)  # into numpy


def key(number):
    return -number


def callbacks():
    for _ in turns():
        sorted(range(5000), key=key)


def compare(left, right):
    return sum(range(200)) % 3 - 1


def through_c():
    compared = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    for _ in turns():
        ctypes.CDLL(None).qsort((ctypes.c_int * 100)(), 100, 4, compared)


def squares():
    for number in range(5000):
        yield number * number


def generators():
    for _ in turns():
        sum(squares())


async def awaited():
    await asyncio.sleep(0)
    plain()


async def task():
    await awaited()


def coroutines():
    asyncio.run(task())


class Größe:
    def 計算(self):
        plain()


def names():
    Größe().計算()


def in_thread():
    compress()


def threads():
    both = [threading.Thread(target=in_thread) for _ in range(2)]
    for thread in both:
        thread.start()
    for thread in both:
        thread.join()


def in_worker():
    plain()


def workers():
    plain()
    for method in "fork", "spawn":
        worker = multiprocessing.get_context(method).Process(target=in_worker)
        worker.start()
        worker.join()


def descend(depth):
    descend(depth - 1) if depth else plain()


def deep():
    sys.setrecursionlimit(10000)
    descend(5000)


def reused():
    """Each function is freed before the next is made. Only the even ones call zlib."""
    for number, _ in enumerate(turns()):
        name, call = ("even", "zip(data)") if number % 2 == 0 else ("odd_", "sum(data)")
        space = {"zip": zlib.compress, "data": DATA}
        exec(f"def {name}():\n  {call}\n{name}()", space)
        space.clear()


def sleep():
    time.sleep(MS / 1000)


def allocate():
    return bytearray(50 << 20)


def wait():
    lock = threading.Lock()
    lock.acquire()
    lock.acquire(timeout=MS / 1000)


def dump():
    both = [threading.Thread(target=sleep), threading.Thread(target=compress)]
    for thread in both:
        thread.start()
    time.sleep(MS / 4000)
    ctypes.CDLL(None).cpuprof_dump_to_file(0, 1000, b"threads.txt")


def ready():
    open("ready", "w").close()


if __name__ == "__main__":
    if "numbers" in sys.argv:
        import numpy

        ARRAY = numpy.random.random(50000)
    for part in sys.argv[2:]:
        began = time.thread_time_ns()
        globals()[part]()
        print(part, time.thread_time_ns() - began)
