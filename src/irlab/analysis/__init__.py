"""Finding out what programs do: a reference evaluator, and a hunter for programs that the compiler gets wrong."""

from irlab.analysis.evaluator import evaluate
from irlab.analysis.hunter import Hunt, hunt
from irlab.analysis.judge import Finding
from irlab.dialects.tosa.arrays import NotModelled, Undefined

__all__ = ["Finding", "Hunt", "NotModelled", "Undefined", "evaluate", "hunt"]
