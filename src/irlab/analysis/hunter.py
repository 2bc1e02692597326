"""The hunter: try small programs until the compiler gets one wrong, then make that one as small as possible.

It starts with each op alone, and then with each op fed by each other. After that it keeps the programs on which some
guard came out in a new way, and varies those. So it works its way down a rule, guard by guard, knowing none of them.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from irlab.analysis.choices import Choices
from irlab.analysis.gpu_programs import GPU_PROGRAMS, buffer_program
from irlab.analysis.judge import Case, Finding, Verdict, judge
from irlab.analysis.lit import lit_test, replay
from irlab.analysis.tosa_programs import OPS, TosaProgram
from irlab.dialects import LAYERWISE_FOLDS
from irlab.ir import IRError
from irlab.ir.definitions import OpDefinition
from irlab.passes import parse
from irlab.rules import RuleDefinition
from irlab.rules.engine import Mode

PROGRAMS = 20_000
TRIES_ALONE = 12
TRIES_PER_PAIR = 2
KEPT_PER_OUTCOME = 3
GIVE_UP_AFTER = 2000  # repeats in a row: the ops that are hunted have no more programs

Subject = OpDefinition | str  # a TOSA op, or a key of GPU_PROGRAMS
Recipe = tuple[Subject, dict[str, int]]

_LAYERWISE = {name for rule in LAYERWISE_FOLDS for name in rule.op_names}


@dataclass(frozen=True, repr=False)
class Hunt:
    finding: Finding | None
    tried: int  # different programs
    valid: int  # of those. The rest put the verifiers to the test
    interrupted: bool = False

    def lit_test(self) -> str:
        """The find as a regression test for LLVM's test runner: it fails until the fault is mended."""
        return lit_test(self.finding) if self.finding else ""

    def replay(self) -> str:
        """What the real mlir-opt makes of the find, if it is installed."""
        return replay(self.finding) if self.finding else ""

    def __repr__(self) -> str:
        if self.finding:
            return f"// Found after {self.tried} programs.\n{self.finding!r}"
        return f"{'Interrupted' if self.interrupted else 'Done'}: nothing wrong in {self.tried} programs, {self.valid} of them valid."


def case_of(subject: Subject, choices: Choices) -> Case:
    if isinstance(subject, str):
        write = GPU_PROGRAMS[subject]
        return Case(parse(write(choices), verify=False), "nvgpu-optimize-shared-memory" * (write is buffer_program))
    program = TosaProgram(subject, choices)
    is_layerwise = choices.flip("layerwise", 0.5 if subject.name in _LAYERWISE else 0.03)
    return Case(
        program.module, "tosa-layerwise-constant-fold" if is_layerwise else "canonicalize", program.other_inputs
    )


def hunt(
    *rules: RuleDefinition,
    without: str | Iterable[str] = (),
    like: str | None = None,
    programs: int = PROGRAMS,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
) -> Hunt:
    """Look for a program that irlab gets wrong with your `rules` added, or some guards off.

    `progress` is told the count of programs now and then. An interrupt ends the hunt, and returns what it has.
    """
    hunter = Hunter(rules, Mode.of(without, like, own_guards=bool(rules)), random.Random(seed))
    try:
        for recipe in hunter.recipes():
            if len(hunter.seen) >= programs or hunter.repeats > GIVE_UP_AFTER:
                break
            if hunter.attempt(recipe):
                break
            if progress and len(hunter.seen) % 100 == 0:
                progress(len(hunter.seen))
    except KeyboardInterrupt:
        return Hunt(hunter.finding, len(hunter.seen), hunter.valid, interrupted=True)
    return Hunt(hunter.finding, len(hunter.seen), hunter.valid)


class Hunter:
    def __init__(self, rules: Sequence[RuleDefinition], mode: Mode, source: random.Random) -> None:
        self.rules, self.mode, self.source = rules, mode, source
        self.subjects = _subjects_for(rules)
        self.seen: set[int] = set()
        self.valid = self.repeats = 0
        self.finding: Finding | None = None
        self.kept: dict[object, list[Recipe]] = {}  # by the outcome of a guard
        self.promising: list[object] = []  # the outcomes of guards that are off
        self.look_at_producers: dict[Subject, None] = {}

    def recipes(self) -> Iterator[Recipe]:
        """Some choices for the next program; the rest are drawn at random."""
        for _ in range(TRIES_ALONE):
            yield from ((subject, _fed_by(subject, None)) for subject in self.subjects)
        for subject in list(self.look_at_producers) * TRIES_PER_PAIR:
            yield from ((subject, _fed_by(subject, producer)) for producer in range(len(OPS) + 1))
        while True:
            if not self.kept or self.source.random() < 0.2:
                yield self.source.choice(self.subjects), {}
                continue
            outcomes = self.promising if self.promising and self.source.random() < 0.7 else list(self.kept)
            subject, made = self.source.choice(self.kept[self.source.choice(outcomes)])
            changed = self.source.sample(list(made), min(len(made), self.source.choice((1, 1, 2, 3, 4))))
            yield subject, made | {name: self.source.randrange(1000) for name in changed}

    def attempt(self, recipe: Recipe) -> bool:
        """Try one program. True if the compiler gets it wrong."""
        subject, choices = recipe[0], Choices(recipe[1], self.source)
        verdict = self._judged(subject, choices, once=True)
        if verdict:
            self.valid += verdict.is_valid
            self._learn((subject, choices.made), verdict)
            if verdict.finding and (confirmed := self._as_text(verdict.finding)):
                self.finding = confirmed
                self._shrink(subject, choices.made)
        return self.finding is not None

    def _judged(self, subject: Subject, choices: Choices, once: bool = False) -> Verdict | None:
        try:
            case = case_of(subject, choices)
        except IRError:  # a type that does not exist, such as a vector of vectors
            return None
        if once:
            identity = hash(case.module.text() + case.pass_name)
            self.repeats = self.repeats + 1 if identity in self.seen else 0
            if self.repeats:
                return None
            self.seen.add(identity)
        return judge(case, self.mode, self.rules)

    def _learn(self, recipe: Recipe, verdict: Verdict) -> None:
        for step in verdict.steps:
            for guard in step.guards:
                outcome = step.rule, step.op, guard.name, guard.holds
                if outcome not in self.kept and guard.name in self.mode.off:
                    self.promising.append(outcome)
                if guard.name == "producer":
                    self.look_at_producers.setdefault(recipe[0])
                kept = self.kept.setdefault(outcome, [])
                if len(kept) < KEPT_PER_OUTCOME:
                    kept.append(recipe)
                elif self.source.random() < 0.1:  # drift, so as not to circle around the first few
                    kept[self.source.randrange(KEPT_PER_OUTCOME)] = recipe

    def _as_text(self, finding: Finding) -> Finding | None:
        """The same find from its printed form, which is what the user will run."""
        return judge(replace(finding.case, module=parse(finding.program, verify=False)), self.mode, self.rules).finding

    def _shrink(self, subject: Subject, made: dict[str, int]) -> None:
        """Take a simpler option wherever the program still fails, until there is none left."""
        changed = True
        while changed:
            changed = False
            for name in list(made):
                for simpler in range(min(made.get(name, 0), 12)):
                    choices = Choices(made | {name: simpler})
                    verdict = self._judged(subject, choices)
                    smaller = verdict and verdict.finding and self._as_text(verdict.finding)
                    if smaller and self.finding and _size(smaller, choices.made) < _size(self.finding, made):
                        self.finding, made, changed = smaller, choices.made, True
                        break


def _size(finding: Finding, made: dict[str, int]) -> tuple[int, ...]:
    return finding.program.count("\n"), sum(map(bool, made.values())), sum(made.values())


def _fed_by(subject: Subject, producer: int | None) -> dict[str, int]:
    """The choices that have the op's first operand computed by the n-th op, or by none."""
    if isinstance(subject, str):
        return {}
    first, *others = subject.operands
    alone = {f"{name}.computed": 0 for name in (first, *others)}
    return alone if producer is None else alone | {f"{first}.computed": 1, f"{first}.by": producer}


def _subjects_for(rules: Sequence[RuleDefinition]) -> list[Subject]:
    subjects: list[Subject] = [*OPS, *GPU_PROGRAMS]
    names = [subject if isinstance(subject, str) else subject.name for subject in subjects]
    for rule in rules:
        if not isinstance(rule, RuleDefinition):
            raise TypeError(f"{rule!r} is not a rule: put @fold(...) above its function, or name a guard with without=")
        for name in set(rule.op_names) - set(names):
            raise ValueError(f"the hunter cannot make or judge a {name}. It knows {', '.join(sorted(set(names)))}")
    wanted = {name for rule in rules for name in rule.op_names} or set(names)
    return [subject for subject, name in zip(subjects, names, strict=True) if name in wanted]
