"""How every benchmark here takes its times."""

import statistics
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
