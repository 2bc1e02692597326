"""The hunter: try small programs until the compiler gets one wrong, then make that one as small as possible.

It starts with each op alone, and goes on to each op fed by each other. Meanwhile it keeps the programs on which some
guard came out in a new way, and varies those. So it works its way down a rule, guard by guard, knowing none of them.
"""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from irlab.dialects import LAYERWISE_FOLDS
from irlab.hunter.choices import Choices
from irlab.hunter.gpu_programs import GPU_PROGRAMS, buffer_program
from irlab.hunter.judge import Case, Finding, Verdict, judge
from irlab.hunter.lit import lit_test, replay
from irlab.hunter.tosa_programs import OPS, TosaProgram
from irlab.ir import IRError
from irlab.ir.definitions import OpDefinition
from irlab.passes import parse
from irlab.passes.pipeline import ALL_RULES, checked_rules
from irlab.rules import RuleDefinition
from irlab.rules.driver import DRIVER_GUARDS
from irlab.rules.engine import Mode
from irlab.rules.inspection import guards_of
from irlab.rules.trace import APPLIED
from irlab.words import counted

PROGRAMS = 20_000
TRIES_ALONE = 12
VARIATIONS_PER_PAIR = 3
TURNS_BEFORE_FORGETTING = 40
AT_THE_GUARD = 100  # the promise of reaching a guard that is off; above any depth in a rule
KEPT_PER_OUTCOME = 3
GIVE_UP_AFTER = 2000  # repeats in a row: the ops that are hunted have no more programs

Subject = OpDefinition | str  # a TOSA op, or a key of GPU_PROGRAMS
Outcome = tuple[object, ...]  # rule, op, guard, whether it held, the sort of program, and what came of ignoring it
Recipe = tuple[Subject, dict[str, int]]

SUBJECTS: list[Subject] = [*OPS, *GPU_PROGRAMS]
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
            return f"// Found after {counted(self.tried, 'program')}.\n{self.finding!r}"
        state = "Interrupted" if self.interrupted else "Done"
        return f"{state}: nothing wrong in {counted(self.tried, 'program')}, {self.valid} of them valid."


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
    rules = tuple(rule for given in rules for rule in checked_rules(given))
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
        suspects = _suspects(rules, mode)
        self.suspects = {rule.name for rule in suspects}
        self.subjects = _subjects_of(suspects)
        self.seen: set[int] = set()
        self.valid = self.repeats = 0
        self.finding: Finding | None = None
        self.kept: dict[Outcome, list[tuple[Subject, Choices]]] = {}  # by the outcome of a guard
        self.times_seen: Counter[object] = Counter()
        self.promise: dict[Outcome, int] = {}  # how near an outcome is to the failure of a guard that is off
        self.look_at_producers: dict[Subject, None] = {}

    def recipes(self) -> Iterator[Recipe]:
        """Some choices for the next program; the rest are drawn at random."""
        for _ in range(TRIES_ALONE):
            yield from ((subject, _fed_by(subject, None)) for subject in self.subjects)
        pairs = [(subject, _fed_by(subject, n)) for n in range(len(OPS) + 1) for subject in self.look_at_producers]
        for turn, pair in enumerate(itertools.cycle(pairs or [(self.subjects[0], {})])):
            if turn % TURNS_BEFORE_FORGETTING == 0:  # a guard may fail harmlessly, and all near that program likewise
                self.promise = {outcome: near for outcome, near in self.promise.items() if near < 2 * AT_THE_GUARD}
                self.kept = {outcome: kept for outcome, kept in self.kept.items() if not outcome[-1]}
            yield pair
            yield self.source.choice(self.subjects), {}
            for _ in range(VARIATIONS_PER_PAIR if self.kept else 0):
                yield self._variation()

    def _variation(self) -> Recipe:
        if self.promise and self.source.random() < 0.8:
            outcome = max(
                self.source.choices(list(self.promise), k=len(self.promise) // 2 + 1), key=self.promise.__getitem__
            )
        else:  # the less tried an outcome is, the more there may be behind it
            outcome = min(self.source.choices(list(self.kept), k=4), key=self.times_seen.__getitem__)
        subject, choices = self.source.choice(self.kept[outcome])
        made, weights = choices.made, [freedom + 0.02 for freedom in choices.freedom.values()]
        changed = self.source.choices(list(made), weights, k=self.source.choice((1, 1, 2, 2, 3, 4)))
        if self.source.random() < 0.4:  # one kind of choice throughout, such as all values or all sizes
            kind = changed[0].rpartition(".")[2].rstrip("0123456789")
            changed = [name for name in made if name.rstrip("0123456789").endswith(kind) and self.source.random() < 0.7]
        common = self.source.choice((0, self.source.randrange(1000)))  # corners often need two things to be equal
        return subject, made | {name: common or self.source.randrange(1000) for name in changed}

    def attempt(self, recipe: Recipe) -> bool:
        """Try one program. True if the compiler gets it wrong."""
        subject, choices = recipe[0], Choices(recipe[1], self.source)
        verdict = self._judged(subject, choices, once=True)
        if verdict:
            self.valid += verdict.is_valid
            self._learn((subject, choices), verdict)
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

    def _learn(self, recipe: tuple[Subject, Choices], verdict: Verdict) -> None:
        for step in verdict.steps:
            for depth, guard in enumerate(step.guards):
                outcome = step.rule, step.op, guard.name, guard.holds, verdict.sort, guard.ignored and step.outcome
                if guard.name in self.mode.off:
                    self.promise[outcome] = AT_THE_GUARD * (
                        1 + guard.ignored + (guard.ignored and step.outcome == APPLIED)
                    )
                elif step.rule in self.suspects:
                    self.promise[outcome] = depth
                if guard.name == "producer":
                    self.look_at_producers.setdefault(recipe[0])
                self.times_seen[outcome] += 1
                kept = self.kept.setdefault(outcome, [])
                kept.append(recipe)
                if (
                    len(kept) > KEPT_PER_OUTCOME
                ):  # drop the oldest or the most cluttered, so as to move on but stay small
                    del kept[self.source.choice((0, max(range(len(kept)), key=lambda at: _clutter(kept[at][1]))))]

    def _as_text(self, finding: Finding) -> Finding | None:
        """The same find from its printed form, which is what the user will run."""
        return judge(replace(finding.case, module=parse(finding.program, verify=False)), self.mode, self.rules).finding

    def _shrink(self, subject: Subject, made: dict[str, int]) -> None:
        """Take a simpler option wherever the program still fails, until there is none left."""
        while True:
            before = made
            for change in list(_simplifications(made)):
                if any(made.get(name, 0) > position for name, position in change.items()):
                    choices = Choices(made | change)
                    verdict = self._judged(subject, choices)
                    smaller = verdict and verdict.finding and self._as_text(verdict.finding)
                    if smaller and self.finding and _size(smaller, choices.made) < _size(self.finding, made):
                        self.finding, made = smaller, choices.made
            if made is before:
                return


def _simplifications(made: dict[str, int]) -> Iterator[dict[str, int]]:
    for kind in dict.fromkeys(map(_kind_of, made)):  # some choices must agree, and so can only change together
        yield {name: 0 for name in made if _kind_of(name) == kind}
    for name, position in made.items():
        yield from ({name: simpler} for simpler in range(min(position, 12)))


def _kind_of(name: str) -> str:
    """`a.size1` is a size, and `result element` an element."""
    return name.replace(".", " ").rstrip("0123456789 ").rpartition(" ")[2]


def _clutter(choices: Choices) -> int:
    return sum(position for name, position in choices.made.items() if name.endswith("computed"))


def _size(finding: Finding, made: dict[str, int]) -> tuple[int, ...]:
    return finding.program.count("\n"), sum(map(bool, made.values())), sum(made.values())


def _fed_by(subject: Subject, producer: int | None) -> dict[str, int]:
    """The choices that have the op's first operand computed by the n-th op, or by none."""
    if isinstance(subject, str):
        return {}
    first, *others = subject.operands
    alone = {f"{name}.computed": 0 for name in (first, *others)}
    return alone if producer is None else alone | {f"{first}.computed": 1, f"{first}.by": producer}


def _name_of(subject: Subject) -> str:
    return subject if isinstance(subject, str) else subject.name


def _suspects(rules: Sequence[RuleDefinition], mode: Mode) -> Sequence[RuleDefinition]:
    """The user's rules, or else those that have a guard which is off."""
    known = set(map(_name_of, SUBJECTS))
    for rule in rules:
        for name in set(rule.op_names) - known:
            raise ValueError(f"the hunter cannot make or judge a {name}. It knows {', '.join(sorted(known))}")
    if rules or not mode.off or mode.off & set(DRIVER_GUARDS):
        return rules
    return [rule for rule in ALL_RULES if mode.off & set(guards_of(rule))]


def _subjects_of(suspects: Sequence[RuleDefinition]) -> list[Subject]:
    names = {name for rule in suspects for name in rule.op_names}
    return [subject for subject in SUBJECTS if _name_of(subject) in names] or SUBJECTS
