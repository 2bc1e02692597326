"""One idea for folds, verifiers and passes: a rule is a list of named guards, then an action."""

from irlab.rules.guards import GUARDS, GuardInfo, UnknownGuard
from irlab.rules.primitives import (
    as_dense,
    bit_width,
    dim_size,
    divide_toward_zero,
    is_splat,
    shape_of,
    splat,
)
from irlab.rules.rule import Guard, Rule, RuleDefinition, fold, verifier
from irlab.rules.trace import CompilerCrash, Result, Step

__all__ = [
    "GUARDS",
    "CompilerCrash",
    "Guard",
    "GuardInfo",
    "Result",
    "Rule",
    "RuleDefinition",
    "Step",
    "UnknownGuard",
    "as_dense",
    "bit_width",
    "dim_size",
    "divide_toward_zero",
    "fold",
    "is_splat",
    "shape_of",
    "splat",
    "verifier",
]
