"""judge.py TIMES FOLDED: compares a profile of job.py with what that printed."""
import sys

times = {name: int(ns) for name, ns in map(str.split, open(sys.argv[1]))}
found = dict.fromkeys(times, 0)
running = unnamed = 0
for line in open(sys.argv[2], encoding="utf-8"):
    stack, weight = line.rsplit(" ", 1)
    frames = stack.split(";")
    part = next((frame for frame in frames if frame in times), None)
    if part:
        found[part] += int(weight)
    if "_PyEval_EvalFrameDefault" in frames:
        running += int(weight)
        unnamed += 0 if any(frame.startswith("<module>") or frame == "_find_and_load" for frame in frames) else int(weight)

gaps = [100 * abs(found[name] / sum(found.values()) - times[name] / sum(times.values())) for name in times]
named = 100 * (1 - unnamed / running)
print(f"widest gap {max(gaps):.2f} points; {named:.2f}% with Python frames")
sys.exit(max(gaps) > 3 or named < 99)
