"""A table from the name of an op to what running it does.

An entry is a planner. It is called once for an op, reads its text, and returns an action, which is
called at each execution with the machine and the operands' values.
"""

from collections.abc import Callable
from typing import NamedTuple

from irlab.ir import Op
from irlab.simulator.mlir.machine import Action

Planner = Callable[[Op], Action]  # reads the op once, and raises Unknown if it cannot be run


class Meaning(NamedTuple):
    plan: Planner
    takes_unknown: bool  # the action copes with unknown operands, and with those of any type
    is_function: bool  # the result depends only on the operands and on which threads are active


class Meanings(dict[str, Meaning]):
    def of(
        self, *names: str, takes_unknown: bool = False, is_function: bool = False
    ) -> Callable[[Planner], Planner]:
        """A decorator that enters a planner under these op names."""

        def enter(plan: Planner) -> Planner:
            for name in names:
                self[name] = Meaning(plan, takes_unknown, is_function)
            return plan

        return enter
