"""The rewrite driver: merge constants, drop dead ops and apply rules, until nothing changes.

It visits ops in the order of MLIR's greedy driver, since the order decides which of two rules gets there first.
"""

from collections.abc import Callable, Iterable
from typing import Any

from irlab.ir import Attribute, Block, DenseElements, Op, Type, Value
from irlab.ir.ops import insert_with_inputs, new_inputs
from irlab.ir.source import shorten
from irlab.rules.engine import Mode, run_rule
from irlab.rules.rule import Guard, Rule, RuleDefinition, RuleMistake, by_op
from irlab.rules.trace import APPLIED, CRASHED, CompilerCrash, Step
from irlab.rules.verify import Verifier

DRIVER_GUARDS = ("same-type", "stays-valid")  # every fold ends in these
ROUNDS = 10
REWRITES_PER_OP = 100  # beyond this, rules are undoing each other

MakeConstant = Callable[[Attribute, Type], Value]


class Driver:
    def __init__(
        self,
        rules: Iterable[RuleDefinition],
        mode: Mode,
        verifier: Verifier,
        make_constant: MakeConstant,
        unprotected: Iterable[RuleDefinition] = (),
    ) -> None:
        """`unprotected` rules come first, and without DRIVER_GUARDS: their author is to find those faults."""
        self.unprotected = list(unprotected)
        self.rules = by_op([*self.unprotected, *rules])
        self.mode, self.verifier, self.make_constant = mode, verifier, make_constant
        self.steps: list[Step] = []
        self._declined: dict[Op, list[Step]] = {}  # an op is visited many times; only the last says something new
        self._worklist: dict[Op, None] = {}  # a stack with no duplicates
        self._settled: set[Op] = set()  # no rule applies to these, and nothing near them has changed since
        self._latent_crashes: list[CompilerCrash] = []

    def run(self, root: Op, top_down: bool = True) -> list[Step]:
        """Rewrite all that is inside `root`. If the compiler crashes, that is the last step."""
        try:
            for _ in range(ROUNDS):
                if not self._round(root, top_down):
                    break
            self._raise_latent_crash(root)
        except CompilerCrash as crash:
            return [*self.steps, crash]
        for op, steps in self._declined.items():
            self.steps += [step for step in steps if op.block or step.departure]
        return self.steps

    def _round(self, root: Op, top_down: bool) -> bool:
        self._unsettle(_merge_constants(root))
        ops = list(root.walk())[1:]
        self._worklist = dict.fromkeys(reversed(ops) if top_down else ops)
        rewrites, removed = 0, False
        while self._worklist:
            op, _ = self._worklist.popitem()
            if not op.block:
                continue
            if is_dead(op):
                self._erase(op)
                removed = True
            elif op not in self._settled and self._rewrite(op):
                rewrites += 1
                if rewrites > REWRITES_PER_OP * len(ops):
                    del self.steps[REWRITES_PER_OP:]
                    raise CompilerCrash("the rules never stop rewriting", "hangs").at(self.steps[-1])
        return removed or rewrites > 0

    def _rewrite(self, op: Op) -> bool:
        tried: list[Step] = []
        for rule in self.rules.get(op.name, ()):
            step, replacement = run_rule(rule, op, self.mode, _describe, self._with_replacement_checked(rule, op))
            if isinstance(step, CompilerCrash):
                if not (self.mode.is_release_build and isinstance(step.carries_on_with, Attribute)):
                    self.steps += tried
                    raise step
                self._latent_crashes.append(step)
                replacement = self.make_constant(step.carries_on_with, op.type)
            else:
                tried.append(step)
            if step.outcome in (APPLIED, CRASHED):
                self._declined.pop(op, None)
                self.steps += tried
                self._replace(op, replacement)
                return True
        self._declined[op] = tried
        if not self.unprotected:  # a rule of the user's may look anywhere
            self._settled.add(op)
        return False

    def _with_replacement_checked(self, rule: RuleDefinition, op: Op) -> Rule:
        """The rule, then two guards that every rewrite needs and LLVM 22 leaves to each rule's author."""
        action = yield from rule(op)
        if action is None:
            return None
        _require_replacement(action, op)
        new = self.make_constant(action, op.type) if isinstance(action, Attribute) else action
        new = new.result if isinstance(new, Op) else new
        if rule not in self.unprotected:
            made = action.type if isinstance(action, DenseElements) else new.type
            yield Guard("same-type", made == op.type, f"the op has type {op.type}, and its replacement {made}")
            fault = self._fault_after(op, new)
            yield Guard("stays-valid", not fault, fault or "the new ops and their users verify")
        return new

    def _fault_after(self, op: Op, new: Value) -> str:
        faults = [self.verifier.op_error(made) for made in new_inputs(new)]
        if new.constant is not None:  # a verifier can tell more of a constant than of an unknown value
            for user in op.result.users:
                operands = user.operands
                user.operands = [new if operand is op.result else operand for operand in operands]
                faults.append(self.verifier.op_error(user))
                user.operands = operands
        return next((f"afterwards {fault.message}" for fault in faults if fault), "")

    def _replace(self, op: Op, new: Value) -> None:
        inserted = insert_with_inputs(new, op)
        if inserted:
            new.name = op.result.name
        changed = [*inserted, *op.result.users]
        self._revisit(changed)
        op.result.replace_with(new)
        self._unsettle(changed)
        self._erase(op)

    def _erase(self, op: Op) -> None:
        inputs = [operand for inner in op.walk() for operand in inner.operands]
        op.erase()
        self._unsettle_around(inputs)
        self._revisit(operand.op for operand in inputs if operand.op and len(operand.users) <= 1)

    def _unsettle(self, changed: Iterable[Op]) -> None:
        """These ops have new operands. A rule looks at its op's users, and at the operands of the ops that feed it."""
        for op in changed:
            users = [user for result in op.results for user in result.users]
            self._settled.difference_update([op], users)
            self._unsettle_around(op.operands)

    def _unsettle_around(self, values: Iterable[Value]) -> None:
        """These have gained or lost a user. That matters to their makers, and to a user that is left alone with one."""
        for value in values:
            self._settled.difference_update([value.op], value.users if len(value.users) <= 2 else ())

    def _revisit(self, ops: Iterable[Op]) -> None:
        for op in ops:
            self._worklist.setdefault(op)

    def _raise_latent_crash(self, root: Op) -> None:
        """A release build gets away with a bad constant if a later rule happens to remove it."""
        for op in root.walk() if self._latent_crashes else ():
            constant = op.result.constant if op.results else None
            if isinstance(constant, DenseElements) and not constant.type.has_static_shape:
                raise next((c for c in self._latent_crashes if c.carries_on_with == constant), self._latent_crashes[0])


def _require_replacement(action: object, op: Op) -> None:
    if not isinstance(action, Attribute | Op | Value):
        raise RuleMistake(
            f"a fold must return a constant such as splat(op.type, 0), a Value or an Op, not {action!r:.60}"
        )
    if action is op or any(action is result for result in op.results):
        raise RuleMistake("a fold cannot replace an op with itself: to leave it alone, return None")
    if isinstance(action, Op) and not action.results:
        raise RuleMistake(f"a fold must return an Op that has a result, and {action.name} has none")


def _describe(new: Any) -> str:
    if not new.op or new.op.block:
        return f"replaces it with {new}"
    return f"replaces it with {shorten(new.constant, 100)}" if new.constant else f"replaces it with a new {new.op.name}"


def is_dead(op: Op) -> bool:
    if not op.has("pure") or any(result.users for result in op.results):
        return False
    return all(inner.has("pure") or inner.has("terminator") for inner in op.walk())


def _merge_constants(root: Op) -> list[Op]:
    """Keep one of each constant in a function, in its entry block. Returns the ops whose operands that changes."""
    changed: list[Op] = []
    kept: dict[tuple[object, ...], Op] = {}
    for op in list(root.walk()):
        if not (op.definition and op.definition.constant):
            continue
        outermost = op
        while (parent := outermost.parent) and parent is not root and parent.definition and not parent.has("isolated"):
            outermost = parent
        assert outermost.block and outermost.block.region
        home: Block = outermost.block.region.entry
        first = kept.setdefault((home, op.name.partition(".")[0], op.result.constant, op.type), op)
        if first is not op:
            changed += op.result.users
            op.result.replace_with(first.result)
            op.erase()
        elif op.block is not home:
            op.detach()
            home.insert(op, outermost if outermost.block is home else home.last)
    return changed
