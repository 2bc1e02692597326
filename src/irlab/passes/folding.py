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
    driver = Driver(FOLDS, context.mode, context.verifier, constant, context.own_rules)
    context.record(driver.run(root, top_down))
    _remark_on_other_dialects(root, context)


def _remark_on_other_dialects(root: Op, context: Context) -> None:
    others = [op for op in root.walk() if op.name.partition(".")[0] not in NO_RULES_OF_THEIR_OWN]
    if not others:
        return
    # An op without operands is most likely a constant, which makes a poor example.
    example = next((op for op in others if op.operands), others[0])
    subject = f"ops of other dialects, such as this {example.name}"
    message = f"irlab has only TOSA's folds: {subject}, stay unless they are dead"
    context.remark(example, message, once_for="other dialects")


def layerwise_constant_fold(
    function: Op, context: Context, aggressive_reduce_constant: bool = False
) -> None:
    """Canonicalize, and also fold transposes, reciprocals and reductions of whole constants."""
    mode = context.mode
    if aggressive_reduce_constant:
        mode = replace(mode, off=mode.off | {"reduces-one-use"})
    fold_methods = [rule for rule in FOLDS if rule not in PATTERNS]
    rules = fold_methods + LAYERWISE_FOLDS + PATTERNS
    driver = Driver(rules, mode, context.verifier, constant, context.own_rules)
    context.record(driver.run(function, top_down=False))
