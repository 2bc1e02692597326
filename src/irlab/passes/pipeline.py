"""Running passes: parse, verify, then each pass in turn with a verification after it."""

import difflib
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from irlab.dialects import FOLDS, LAYERWISE_FOLDS, UNDERSTOOD, VERIFIERS
from irlab.ir import IRError, Module, Op
from irlab.ir.collector import collector_paused
from irlab.ir.definitions import DEFINITIONS, did_you_mean
from irlab.ir.source import Source, shorten
from irlab.ir.syntax.parser import Parser
from irlab.passes import folding, swizzle
from irlab.passes.context import Context
from irlab.rules import CompilerCrash, Result, RuleDefinition, Step
from irlab.rules.engine import Mode
from irlab.rules.trace import APPLIED, PASSED
from irlab.rules.verify import Verifier


def _solve_shared_memory(
    root: Op, context: Context, block: str = "", arguments: str = "", arch: str = "nvidia"
) -> None:
    """Give each shared buffer the layout with the fewest wavefronts."""
    from irlab.passes.solve import solve_shared_memory  # here, since it loads numpy

    solve_shared_memory(root, context, block, arguments, arch)


PASSES: dict[str, Callable[..., None]] = {
    "canonicalize": folding.canonicalize,
    "tosa-layerwise-constant-fold": folding.layerwise_constant_fold,
    "nvgpu-optimize-shared-memory": swizzle.optimize_shared_memory,
    "irlab-solve-shared-memory": _solve_shared_memory,
}
ALL_RULES = [*FOLDS, *LAYERWISE_FOLDS, swizzle.swizzle_rule([]), *VERIFIERS]
RUN_ON_FUNCTIONS = {"tosa-layerwise-constant-fold"}
NO_EFFECT_HERE = {"test-convergence", "region-simplify"}  # options of canonicalize that lit tests often pass


class PipelineError(ValueError):
    """A pass, option or pipeline that irlab does not have."""


@dataclass(frozen=True)
class Pass:
    name: str
    options: dict[str, bool | str] = field(default_factory=dict)
    anchors: tuple[str, ...] = ()  # the ops to go down through, from the module to those it runs on

    @classmethod
    @functools.cache
    def of(cls, name: str, options: str = "", anchors: tuple[str, ...] = ()) -> "Pass":
        """`options` is as on the command line: `aggressive-reduce-constant=true`."""
        name = name.lstrip("-")
        if name not in PASSES:
            near = difflib.get_close_matches(name, PASSES, 1, cutoff=0.8)
            hint = f": did you mean '{near[0]}'?" if near else "."
            raise PipelineError(
                f"irlab does not model the pass or flag '{name}'{hint} Its passes are {', '.join(PASSES)}"
            )
        parameters = list(inspect.signature(PASSES[name]).parameters.values())[2:]
        known = {parameter.name.replace("_", "-"): parameter.annotation for parameter in parameters}
        chosen: dict[str, bool | str] = {}
        for option in options.split():
            key, _, value = option.partition("=")
            if known.get(key) is str and value:
                chosen[key] = value
            elif known.get(key) is bool and value.lower() in ("", "true", "1", "false", "0"):
                chosen[key.replace("-", "_")] = value.lower() not in ("false", "0")
            elif not (name == "canonicalize" and key in NO_EFFECT_HERE):
                choices = (
                    f"It takes {' or '.join(known)}, {'true or false' if bool in known.values() else 'with a value'}"
                    if known
                    else "It has no options"
                )
                raise PipelineError(f"irlab's {name} cannot take '{option}'. {choices}")
        if name in RUN_ON_FUNCTIONS and anchors[-1:] != ("func.func",):
            anchors = (*anchors, "func.func")
        return cls(name, chosen, anchors)

    def targets(self, root: Op) -> list[Op]:
        ops = [root]
        for anchor in self.anchors:
            ops = [
                child
                for op in ops
                for child in op.children()
                if child.name == anchor or (anchor == "any" and child.has("isolated"))
            ]
        return ops


def parse_pipeline(text: str) -> list[Pass]:
    """Passes as `--pass-pipeline` takes them: `builtin.module(func.func(canonicalize))`, or a bare list."""
    passes: list[Pass] = []
    anchors: list[str] = []
    for token in re.finditer(r"\s*(?:([\w.-]+)\s*(?:(\()|\{([^{}]*)\})?|(\))|,|(\S))", text):
        name, opens, options, closes, stray = token.groups()
        if stray or (closes and not anchors):
            raise PipelineError(f"unexpected '{stray or closes}' at character {token.end()} of the pipeline")
        if opens:
            anchors.append(name)
        elif closes:
            anchors.pop()
        elif name:
            inside_module = anchors[1:] if anchors[:1] in (["builtin.module"], ["any"]) else anchors
            passes.append(Pass.of(name, options or "", tuple(inside_module)))
    if anchors:
        raise PipelineError(f"the pipeline never closes '{anchors[-1]}('")
    return passes


def parse(text: str, *, verify: bool = True) -> Module:
    """Read MLIR text. Raises IRError, with the line and column, unless it is valid."""
    if not isinstance(text, str) or re.fullmatch(r"(?!//)[^\n{}]*\.mlir", text):
        raise TypeError(f"expected MLIR text, not {shorten(repr(text))}; for a file, pass Path(...).read_text()")
    module = Parser(Source.of(text)).module()
    return verified(module) if verify else module


def verified(module: Module) -> Module:
    raise_first_error(run_in_place(module, [], Mode()))
    return module


def checked_rules(rules: RuleDefinition | Iterable[Any]) -> list[RuleDefinition]:
    """One rule or several, as a list."""
    listed = list(rules) if isinstance(rules, Iterable) else [rules]
    for rule in listed:
        if not isinstance(rule, RuleDefinition):
            raise TypeError(f"{rule!r} is not a rule: put @fold(...) or @verifier(...) above its function")
        for name in rule.op_names:
            if name not in DEFINITIONS and (hint := did_you_mean(name)):
                raise ValueError(f"{rule.name} is for '{name}', which is no op.{hint}")
    return listed


def raise_first_error(result: Result) -> None:
    for error in result.errors:
        raise IRError(error.location, error.message)


def run(
    program: Module | str,
    pipeline: str | Sequence[Pass] = "",
    without: str | Iterable[str] = (),
    like: str | None = None,
    *,
    rules: Sequence[RuleDefinition] = (),
) -> Result:
    """Verify a program and run passes on a copy of it. Only text that cannot be parsed raises; see `Result.errors`.

    `without` names guards to ignore. `like="llvm-22"` ignores those that LLVM 22 lacks.
    `rules` are folds and verifiers of your own, which are tried before irlab's.
    """
    rules = checked_rules(rules)
    mode = Mode.of(without, like, own_guards=bool(rules))
    passes = parse_pipeline(pipeline) if isinstance(pipeline, str) else pipeline
    original = program if isinstance(program, Module) else parse(program, verify=False)
    result = run_in_place(original.clone(), passes, mode, rules)
    if not result.ok:
        result.module = original.clone()
    return result


@collector_paused()
def run_in_place(module: Module, passes: Sequence[Pass], mode: Mode, rules: Sequence[RuleDefinition] = ()) -> Result:
    """Like `run`, but without the copy. After a crash the module is half rewritten."""
    own_verifiers = [rule for rule in rules if rule.kind == "verifier"]  # which may look at anything
    verifier = Verifier([*own_verifiers, *VERIFIERS], mode, remembers=not own_verifiers)
    context = Context(result := Result(module), mode, verifier, [rule for rule in rules if rule.kind == "fold"])

    steps: list[Step] = []
    errors = verifier.errors(module.op, steps)
    context.record([step for step in steps if _is_worth_showing(step, alone=not passes)])
    for error in errors:
        context.report(error, once_for=error)
    for thing, op in _unchecked(module).items():
        hint = did_you_mean(op.name) if thing.startswith("the op") else ""
        context.remark(op, f"{thing} is not checked: irlab does not know it, and passes it through.{hint}")

    for each in passes:
        done = len(result.steps)
        for target in each.targets(module.op):
            if result.ok:
                PASSES[each.name](target, context, **each.options)
        applied = [step for step in result.steps[done:] if step.outcome == APPLIED]
        if result.ok and applied and (errors := verifier.errors(module.op, [])):
            culprit = next((step for step in applied if any(guard.ignored for guard in step.guards)), applied[-1])
            cause = f"the IR was valid before {each.name}, but not after: {errors[0].message.rstrip('.')}"
            context.record([CompilerCrash(cause, "stops with that error too").at(culprit)])
    return result


def _is_worth_showing(step: Step, alone: bool) -> bool:
    """Beside a pass's own steps, verifiers that found nothing are noise. So is that of every `return`."""
    is_eventful = step.outcome != PASSED or not all(guard.holds for guard in step.guards)
    return is_eventful or (alone and step.op.startswith(("tosa.", "nvgpu.")) and not step.op.startswith("tosa.const"))


def _unchecked(module: Module) -> dict[str, Op]:
    """Each op, type and attribute that irlab does not know, and where it first stands."""
    found: dict[str, Op] = {}
    for op in module.walk():
        if not op.definition:
            found.setdefault(f"the op '{op.name}'", op)
        for part in *(result.type for result in op.results), *op.properties.values(), *op.attributes.values():
            for name in sorted(part.unknown_parts):
                if not name.startswith(UNDERSTOOD):
                    found.setdefault(f"the {'type' if name.startswith('!') else 'attribute'} '{name}'", op)
    return found
