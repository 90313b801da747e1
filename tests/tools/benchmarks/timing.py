"""Time contestants in turns within one run, so that a busy machine slows them alike."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

# A child's peak memory starts at its parent's, so each program is measured from a small parent.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def in_turns(rounds, *contestants):
    """A contestant is (make an input, run it, calls a round). Gives each one's median seconds a call."""
    times = [[] for _ in contestants]
    with Path(os.devnull).open("w") as log, contextlib.redirect_stdout(log):
        for _ in range(rounds + 1):
            for taken, (make, run, calls) in zip(times, contestants, strict=True):
                inputs = [make() for _ in range(calls)]
                started = time.perf_counter()
                for each in inputs:
                    run(each)
                taken.append((time.perf_counter() - started) / calls)
    return [median(taken[1:]) for taken in times]


def processes_in_turns(rounds, *commands, **options):
    """Gives each command's median seconds, and its peak megabytes."""
    runs = [[] for _ in commands]
    for _ in range(rounds + 1):
        for taken, command in zip(runs, commands, strict=True):
            printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)], **options)
            taken.append([float(number) for number in printed.split()])
    return [(median(seconds for seconds, _ in taken[1:]), max(peak for _, peak in taken)) for taken in runs]


def report(name, ours, theirs, target, note=""):
    verdict = "met" if ours / theirs <= target else "MISSED"
    times = f"{ours * 1000:9.2f} ms against {theirs * 1000:9.2f} ms"
    print(f"{name:46}{times} = {ours / theirs:6.3f} (at most {target}: {verdict}) {note}", flush=True)
