"""A whole file of IR. It can print itself, so this file builds on both the ops and the printer."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from irlab.ir.collector import collector_paused
from irlab.ir.ops import Op
from irlab.ir.syntax.printer import print_module


@dataclass(repr=False, eq=False)
class Module:
    """A whole file. `str(module)` is its text."""

    op: Op
    resources: dict[str, object] = field(default_factory=dict)  # the `{-# ... #-}` section

    def walk(self) -> Iterator[Op]:
        return self.op.walk()

    @collector_paused()
    def clone(self) -> "Module":
        return replace(self, op=self.op.clone())

    def text(self, *, generic: bool = False, wrapped: bool = True) -> str:
        """The module as MLIR text.

        `generic` prints every op in the one syntax that all share.
        `wrapped=False` leaves out a plain `module { }` around the ops.
        """
        return print_module(self.op, self.resources, generic, wrapped)

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__
