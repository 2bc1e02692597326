"""The hunter: try small programs until the compiler gets one wrong, then shrink that one.

The hunter starts with each op alone, and goes on to each op fed by each other. Meanwhile it keeps
the programs on which some guard came out in a new way, and varies those. So it works its way down
a rule, guard by guard, knowing none of them.
"""

import itertools
import random
import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from irlab.hunter.choices import Choices
from irlab.hunter.judge import Case, Finding, ProgramKind, Verdict, judge
from irlab.hunter.lit import lit_test, replay
from irlab.hunter.subjects import Subject, case_of, fed_by, subjects_of, suspect_rules
from irlab.hunter.tosa_programs import OPS
from irlab.ir import IRError
from irlab.passes import parse
from irlab.passes.pipeline import checked_rules
from irlab.rules import RuleDefinition
from irlab.rules.engine import Mode
from irlab.rules.trace import APPLIED
from irlab.words import counted

PROGRAMS = 20_000
TRIES_ALONE = 12
VARIATIONS_PER_PAIR = 3
PAIRS_BEFORE_FORGETTING = 40
KEPT_PER_OUTCOME = 3
GIVE_UP_AFTER = 2000  # repeats in a row: the ops that are hunted have no more programs
MOST_SIMPLER_OPTIONS = 12  # to try for one choice, while shrinking
ANY_POSITION = 1000  # more than any choice has options; a position wraps around

# The priority of an outcome says how near it is to a failure. That of a guard which is on is the
# guard's depth in its rule. The outcomes of a guard which is off rank above those.
REACHED = 100
IGNORED = 200  # the guard failed, and the rule went on
IGNORED_AND_APPLIED = 300

Recipe = tuple[Subject, dict[str, int]]  # some choices for a program; the rest are drawn at random


class Outcome(NamedTuple):
    """One way in which a guard came out. It is the hunter's measure of coverage."""

    rule: str
    op: str
    guard: str
    holds: bool
    program_kind: ProgramKind
    after_ignoring: str  # the outcome of the whole step, or "" if the guard was not ignored


class KeptProgram(NamedTuple):
    subject: Subject
    choices: Choices
    clutter: int


@dataclass(frozen=True, repr=False)
class Hunt:
    """What a hunt found, and how many programs it took."""

    finding: Finding | None
    tried: int  # different programs
    valid: int  # of those. The rest put the verifiers to the test
    interrupted: bool = False

    def lit_test(self) -> str:
        """The finding as a test for LLVM's test runner. It fails until the fault is mended."""
        return lit_test(self.finding) if self.finding else ""

    def replay(self) -> str:
        """What the real mlir-opt makes of the finding, if it is installed."""
        return replay(self.finding) if self.finding else ""

    def __repr__(self) -> str:
        programs = counted(self.tried, "program")
        if self.finding:
            return f"// Found after {programs}.\n{self.finding!r}"
        state = "Interrupted" if self.interrupted else "Done"
        return f"{state}: nothing wrong in {programs}, {self.valid} of them valid."


def hunt(
    *rules: RuleDefinition,
    without: str | Iterable[str] = (),
    like: str | None = None,
    programs: int = PROGRAMS,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
) -> Hunt:
    """Look for a program that irlab gets wrong with your `rules` added, or some guards off.

    `progress` is told the count of programs now and then. An interrupt ends the hunt, which then
    returns what it has.
    """
    own_rules = [rule for given in rules for rule in checked_rules(given)]
    mode = Mode.of(without, like, own_guards=bool(own_rules))
    hunter = Hunter(own_rules, mode, random.Random(seed))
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
    """The state of one hunt."""

    def __init__(self, rules: Sequence[RuleDefinition], mode: Mode, source: random.Random) -> None:
        self.rules = rules
        self.mode = mode
        self.source = source
        suspects = suspect_rules(rules, mode)
        self.suspects = {rule.name for rule in suspects}
        self.subjects = subjects_of(suspects)

        self.seen: set[int] = set()  # the hash of each program that was tried
        self.valid = 0
        self.repeats = 0  # in a row
        self.finding: Finding | None = None

        self.kept: dict[Outcome, list[KeptProgram]] = {}
        self.times_seen: Counter[Outcome] = Counter()
        self.priority: dict[Outcome, int] = {}
        self.consumers: list[Subject] = []  # whose rules ask which op made an operand

    # Choosing the next program

    def recipes(self) -> Iterator[Recipe]:
        """The programs to try, without end. Each depends on what was learnt from those before."""
        for _ in range(TRIES_ALONE):
            for subject in self.subjects:
                yield subject, fed_by(subject, None)
        for number, pair in enumerate(itertools.cycle(self._pairs())):
            if number % PAIRS_BEFORE_FORGETTING == 0:
                self._forget_ignored_guards()
            yield pair
            yield self.source.choice(self.subjects), {}
            if self.kept:
                for _ in range(VARIATIONS_PER_PAIR):
                    yield self._variation()

    def _pairs(self) -> list[Recipe]:
        """Each consumer fed by an op of its own kind, and by each of OPS."""
        if not self.consumers:
            return [(self.subjects[0], {})]
        pairs = []
        for producer in range(len(OPS) + 1):
            pairs += [(subject, fed_by(subject, producer)) for subject in self.consumers]
        return pairs

    def _forget_ignored_guards(self) -> None:
        """Move on, since a guard may fail harmlessly in one program and in all its neighbours."""
        for outcome in list(self.kept):
            if outcome.after_ignoring:
                del self.kept[outcome]
                self.priority.pop(outcome, None)

    def _outcome_to_vary(self) -> Outcome:
        """The best of a few outcomes that are drawn at random."""
        if self.priority and self.source.random() < 0.8:
            drawn = self.source.choices(list(self.priority), k=len(self.priority) // 2 + 1)
            return max(drawn, key=lambda outcome: self.priority[outcome])
        # The less tried an outcome is, the more there may be behind it.
        drawn = self.source.choices(list(self.kept), k=4)
        return min(drawn, key=lambda outcome: self.times_seen[outcome])

    def _names_to_vary(self, choices: Choices) -> list[str]:
        weights = [freedom + 0.02 for freedom in choices.freedom.values()]
        count = self.source.choice((1, 1, 2, 2, 3, 4))
        names = self.source.choices(list(choices.made), weights, k=count)
        if self.source.random() >= 0.4:
            return names
        # Vary one kind of choice throughout, such as most values or most sizes.
        ending = names[0].rpartition(".")[2].rstrip(string.digits)
        alike = [name for name in choices.made if name.rstrip(string.digits).endswith(ending)]
        return [name for name in alike if self.source.random() < 0.7]

    def _variation(self) -> Recipe:
        """A kept program, with a few of its choices drawn anew."""
        outcome = self._outcome_to_vary()
        subject, choices, _ = self.source.choice(self.kept[outcome])
        names = self._names_to_vary(choices)
        # A corner case often needs two things to be equal, so half the time all get one position.
        common = self.source.choice((0, self.source.randrange(ANY_POSITION)))
        varied = dict(choices.made)
        for name in names:
            varied[name] = common if common else self.source.randrange(ANY_POSITION)
        return subject, varied

    # Trying it

    def attempt(self, recipe: Recipe) -> bool:
        """Try one program. Return whether the compiler has got one wrong."""
        subject, given = recipe
        choices = Choices(given, self.source)
        case = _case_or_none(subject, choices)
        if case and self._is_new(case):
            verdict = judge(case, self.mode, self.rules)
            if verdict.is_valid:
                self.valid += 1
            self._learn(KeptProgram(subject, choices, _clutter(choices)), verdict)
            confirmed = self._confirmed(verdict)
            if confirmed:
                self._shrink(subject, choices.made, confirmed)
        return self.finding is not None

    def _is_new(self, case: Case) -> bool:
        """Note a program, and return whether this is the first time."""
        identity = hash(case.module.text() + case.pass_name)
        if identity in self.seen:
            self.repeats += 1
            return False
        self.repeats = 0
        self.seen.add(identity)
        return True

    def _confirmed(self, verdict: Verdict) -> Finding | None:
        """The finding again, from the printed form of its program, which the user will run."""
        if not verdict.finding:
            return None
        module = parse(verdict.finding.program, verify=False)
        case = replace(verdict.finding.case, module=module)
        return judge(case, self.mode, self.rules).finding

    def _learn(self, program: KeptProgram, verdict: Verdict) -> None:
        """Keep a program under the outcome of each guard that it met."""
        kind = verdict.program_kind
        for step in verdict.steps:
            for depth, guard in enumerate(step.guards):
                after_ignoring = step.outcome if guard.ignored else ""
                outcome = Outcome(step.rule, step.op, guard.name, guard.holds, kind, after_ignoring)
                if guard.name in self.mode.off:
                    self.priority[outcome] = _priority_when_off(outcome)
                elif step.rule in self.suspects:
                    self.priority[outcome] = depth
                if guard.name == "producer" and program.subject not in self.consumers:
                    self.consumers.append(program.subject)
                self.times_seen[outcome] += 1
                self._keep(program, outcome)

    def _keep(self, program: KeptProgram, outcome: Outcome) -> None:
        kept = self.kept.setdefault(outcome, [])
        kept.append(program)
        if len(kept) > KEPT_PER_OUTCOME:
            # Drop the oldest so as to move on, or the most cluttered so as to stay small.
            clutters = [each.clutter for each in kept]
            most_cluttered = clutters.index(max(clutters))
            del kept[self.source.choice((0, most_cluttered))]

    # Shrinking it

    def _shrink(self, subject: Subject, made: dict[str, int], finding: Finding) -> None:
        """Take a simpler option wherever the program still fails, until there is none left."""
        self.finding = finding  # at every step, since an interrupt may come
        has_shrunk = True
        while has_shrunk:
            has_shrunk = False
            for change in _simplifications(made):
                if all(made.get(name, 0) <= position for name, position in change.items()):
                    continue  # an earlier change has done this already
                choices = Choices(made | change)
                smaller = self._finding_of(subject, choices)
                if smaller and _size(smaller, choices.made) < _size(self.finding, made):
                    self.finding = smaller
                    made = choices.made
                    has_shrunk = True

    def _finding_of(self, subject: Subject, choices: Choices) -> Finding | None:
        case = _case_or_none(subject, choices)
        if not case:
            return None
        return self._confirmed(judge(case, self.mode, self.rules))


def _case_or_none(subject: Subject, choices: Choices) -> Case | None:
    try:
        return case_of(subject, choices)
    except IRError:  # a type that does not exist, such as a vector of vectors
        return None


def _priority_when_off(outcome: Outcome) -> int:
    if outcome.after_ignoring == APPLIED:
        return IGNORED_AND_APPLIED
    if outcome.after_ignoring:
        return IGNORED
    return REACHED


def _simplifications(made: dict[str, int]) -> list[dict[str, int]]:
    """The changes that would each make a program simpler."""
    # Some choices must agree, and so can only change together.
    all_of_a_kind: dict[str, dict[str, int]] = {}
    for name in made:
        all_of_a_kind.setdefault(_kind_of(name), {})[name] = 0
    changes = list(all_of_a_kind.values())
    for name, position in made.items():
        changes += [{name: simpler} for simpler in range(min(position, MOST_SIMPLER_OPTIONS))]
    return changes


def _kind_of(name: str) -> str:
    """The last word of a choice's name: `a.size1` is a size, and `result element` an element."""
    words = name.replace(".", " ").rstrip(string.digits + " ")
    return words.rpartition(" ")[2]


def _clutter(choices: Choices) -> int:
    """How many of a program's operands are computed by further ops."""
    return sum(position for name, position in choices.made.items() if name.endswith("computed"))


def _size(finding: Finding, made: dict[str, int]) -> tuple[int, int, int]:
    """What shrinking makes smaller, from the most important."""
    lines = finding.program.count("\n")
    unusual_choices = sum(position != 0 for position in made.values())
    return lines, unusual_choices, sum(made.values())
