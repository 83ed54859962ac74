"""python.py THREADS: works for three seconds under 30 calls, beside threads that wait under as many.

It prints the percentage of the time for which it was held up. A pause
counts if it is far longer than a turn of the loop, so the machine's changing speed does not.
"""
import sys
import threading
import time

DEPTH, LENGTH_NS, PAUSE_NS = 30, 3_000_000_000, 3000


def under_calls(work):
    """Each caller has a code object of its own, and every fifth is called from C."""
    for level in range(DEPTH):
        call = "next(map(lambda f: f(), [work]))" if level % 5 == 0 else "work()"
        work = eval(f"lambda: {call}", {"work": work})
    return work


def watch():
    clock = time.perf_counter_ns
    held = 0
    began = last = clock()
    while last - began < LENGTH_NS:
        now = clock()
        if now - last > PAUSE_NS:
            held += now - last
        last = now
    return 100 * held / (last - began - held)


done = threading.Event()
for _ in range(int(sys.argv[1]) - 1):
    threading.Thread(target=under_calls(done.wait)).start()
time.sleep(0.5)
print("held", under_calls(watch)())
done.set()
