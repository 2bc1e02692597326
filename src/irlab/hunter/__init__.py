"""Finding out what programs do: a reference evaluator, and a hunter for programs that the compiler gets wrong."""

from irlab.hunter.evaluator import evaluate
from irlab.hunter.hunting import Hunt, hunt
from irlab.hunter.judge import Finding
from irlab.ir.arrays import NotModelled, Undefined

__all__ = ["Finding", "Hunt", "NotModelled", "Undefined", "evaluate", "hunt"]
