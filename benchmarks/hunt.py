"""Seconds for a default hunt, and to find what each guard protects against."""

import statistics
import time

from irlab.hunter import hunt
from irlab.rules import GUARDS
from irlab.rules.guards import CRASH, OWN, WRONG


def timed(**options):
    start = time.perf_counter()
    outcome = hunt(**options)
    return time.perf_counter() - start, outcome


whole, outcome = timed()
print(f"all guards on: {whole:.1f} s. {outcome}")

seconds = {}
for name, guard in GUARDS.items():
    if guard.protects_against not in (CRASH, WRONG) or guard.upstream == OWN:
        continue
    seconds[name], outcome = timed(without=name)
    if not outcome.finding:
        print(f"{name}: NOT FOUND")
median = statistics.median(seconds.values())
print(f"{len(seconds)} guards off, one at a time: median {median:.2f} s")
for name in sorted(seconds, key=seconds.get, reverse=True)[:5]:
    print(f"  {name:<28}{seconds[name]:5.1f} s, {seconds[name] / whole:.0%} of a whole hunt")
