"""Remembering results, so that a loop does not work out the same addresses again and again.

The inner loop of a tiled kernel walks over the same tile in every iteration of the outer one.
Values never change in place, so the very same operand objects must give the same result, and
comparing objects costs far less than comparing arrays.
"""

from collections.abc import Callable
from typing import TypeVar, cast

Result = TypeVar("Result")
Key = tuple[object, ...]

MOST_RESULTS = 512
MOST_NUMBERS = 2**22  # in all results together, each taken to have one for every thread


class Memo:
    def __init__(self, thread_count: int) -> None:
        self._room = min(MOST_RESULTS, MOST_NUMBERS // thread_count)
        self._used = 0
        self.results: dict[Key, tuple[object, object]] = {}

    def recall(self, compute: Callable[..., Result], *inputs: object) -> Result:
        """What `compute(*inputs)` gives."""
        key = (compute, *map(id, inputs))
        found = self.results.get(key)
        if found:
            return cast(Result, found[0])
        result = compute(*inputs)
        self.keep(key, result, inputs)
        return result

    def keep(self, key: Key, result: object, inputs: object, weight: int = 1) -> None:
        """Store a result that holds `weight` numbers for each thread.

        The inputs are stored too, so that no new object can get one of the ids in the key.
        """
        if self._used + weight > self._room:
            self.results.clear()
            self._used = 0
        self.results[key] = result, inputs
        self._used += weight
