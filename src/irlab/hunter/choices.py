"""A program is a set of named choices. Changing one gives a neighbouring program, and zeroing one a simpler."""

import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    def __init__(self, given: Mapping[str, int], source: random.Random | None = None) -> None:
        """A choice that is not given is drawn from `source`. With no source it is the first option, the simplest."""
        self._given, self._source = given, source
        self.made: dict[str, int] = {}
        self.freedom: dict[str, float] = {}  # how often each is anything but the first option

    def pick(self, name: str, options: Sequence[T], unusual: float | None = None) -> T:
        """`unusual` is the chance of any option but the first. By default all are as likely."""
        position = self._given.get(name)
        if position is None:
            is_drawn = self._source and (unusual is None or self._source.random() < unusual)
            position = int(self._source.random() * len(options)) if self._source and is_drawn else 0
        self.freedom[name] = (unusual or 1) * (1 - 1 / len(options))
        position = self.made[name] = position % len(options)
        return options[position]

    def flip(self, name: str, chance: float) -> bool:
        return self.pick(name, (False, True), min(1, 2 * chance))
