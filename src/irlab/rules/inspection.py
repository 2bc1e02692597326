"""Which guards a rule has, read from its code without running it."""

import dis
import functools
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

from irlab.rules.guards import GUARDS
from irlab.rules.rule import RuleDefinition


@functools.lru_cache(maxsize=256)
def guards_of(rule: RuleDefinition) -> list[str]:
    """The names from irlab's table that stand in the rule, or in a function that it calls, in the order of the text."""
    assert isinstance(rule.function, FunctionType)
    return list(dict.fromkeys(_names_in(rule.function.__code__, rule.function.__globals__, set())))


def _names_in(code: CodeType, scope: dict[str, object], seen: set[CodeType]) -> Iterator[str]:
    seen.add(code)
    named: object = None
    for instruction in dis.get_instructions(code):
        value = instruction.argval
        if instruction.opname == "LOAD_GLOBAL":
            named = scope.get(value)
        else:  # `need.both_splat` is a module's name, and then an attribute's
            named = getattr(named, value, None) if isinstance(named, ModuleType) and isinstance(value, str) else None
        if isinstance(named, FunctionType) and named.__module__.startswith("irlab.") and named.__code__ not in seen:
            yield from _names_in(named.__code__, named.__globals__, seen)
        elif isinstance(value, CodeType):
            yield from _names_in(value, scope, seen)
        elif instruction.opname == "LOAD_CONST" and isinstance(value, str) and value in GUARDS:
            yield value
