"""A program is a set of named choices.

Changing one choice gives a neighbouring program, and setting one to 0 gives a simpler program.
"""

import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    """The choices of one program, each the position of an option.

    A choice that is not given is drawn from `source`. With no source it is the first option, which
    is the simplest.
    """

    def __init__(self, given: Mapping[str, int], source: random.Random | None = None) -> None:
        self._given = given
        self._source = source
        self.made: dict[str, int] = {}
        self.freedom: dict[str, float] = {}  # how often each is anything but the first option

    def pick(self, name: str, options: Sequence[T], unusual: float | None = None) -> T:
        """Choose an option.

        `unusual` is the chance that one is drawn at all, in place of taking the first.
        """
        if name in self._given:
            position = self._given[name] % len(options)
        elif self._source is None:
            position = 0
        elif unusual is None or self._source.random() < unusual:
            position = int(self._source.random() * len(options))
        else:
            position = 0
        self.made[name] = position
        chance_of_drawing = unusual or 1
        self.freedom[name] = chance_of_drawing * (1 - 1 / len(options))
        return options[position]

    def flip(self, name: str, chance: float) -> bool:
        """Choose True with the given chance, which is at most a half."""
        return self.pick(name, (False, True), min(1, 2 * chance))
