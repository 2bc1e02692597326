"""--canonicalize and --tosa-layerwise-constant-fold."""

from dataclasses import replace

from irlab.dialects import FOLDS, LAYERWISE_FOLDS
from irlab.dialects.tosa.build import constant
from irlab.dialects.tosa.fold_layout import transpose_is_reshape, transpose_twice
from irlab.ir import Op
from irlab.passes.context import Context
from irlab.rules.driver import Driver

# MLIR tries an op's fold method, then the pass's own patterns, and only then these.
PATTERNS = [transpose_twice, transpose_is_reshape]
NO_RULES_OF_THEIR_OWN = ("tosa", "func", "builtin")


def canonicalize(root: Op, context: Context, top_down: bool = True) -> None:
    """Apply TOSA's folds, merge equal constants and drop dead ops."""
    context.record(Driver(FOLDS, context.mode, context.verifier, constant, context.own_rules).run(root, top_down))
    others = [op for op in root.walk() if op.name.partition(".")[0] not in NO_RULES_OF_THEIR_OWN]
    other = min(others, key=lambda op: not op.operands, default=None)  # a constant makes a poor example
    if other:
        message = (
            f"irlab has only TOSA's folds: ops of other dialects, such as this {other.name}, stay unless they are dead"
        )
        context.remark(other, message, once_for="other dialects")


def layerwise_constant_fold(function: Op, context: Context, aggressive_reduce_constant: bool = False) -> None:
    """Canonicalize, and also fold transposes, reciprocals and reductions of whole constants."""
    mode = (
        replace(context.mode, off=context.mode.off | {"reduces-one-use"})
        if aggressive_reduce_constant
        else context.mode
    )
    rules = [rule for rule in FOLDS if rule not in PATTERNS] + LAYERWISE_FOLDS + PATTERNS
    context.record(Driver(rules, mode, context.verifier, constant, context.own_rules).run(function, top_down=False))
