"""The names under which the hunter and the evaluator were released. They live in `irlab.hunter`."""

from irlab.hunter import Finding, Hunt, NotModelled, Undefined, evaluate, hunt

__all__ = ["Finding", "Hunt", "NotModelled", "Undefined", "evaluate", "hunt"]
