"""A hunter for programs that the compiler gets wrong, and the evaluator that judges them."""

from irlab.hunter.evaluator import evaluate
from irlab.hunter.hunting import Hunt, hunt
from irlab.hunter.judge import Finding
from irlab.ir.arrays import NotModelled, Undefined

__all__ = ["Finding", "Hunt", "NotModelled", "Undefined", "evaluate", "hunt"]
