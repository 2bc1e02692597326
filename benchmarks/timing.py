"""How every benchmark here takes its times."""

import os
import statistics
import subprocess
import time


def seconds(work, runs=5):
    """The median of several runs, after one that warms up."""
    work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def process(*command):
    """The seconds and the peak megabytes of a whole process, which must succeed."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def in_turns(*commands, runs=3):
    """Each command's median seconds and megabytes. They alternate, so a busy spell hits all."""
    rounds = [[process(*command) for command in commands] for _ in range(runs)]
    medians = []
    for runs_of_one_command in zip(*rounds, strict=True):
        times, megabytes = zip(*runs_of_one_command, strict=True)
        medians.append((statistics.median(times), statistics.median(megabytes)))
    return medians
