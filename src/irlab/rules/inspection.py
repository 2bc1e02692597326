"""Which guards a rule has, read from its code without running it."""

import dis
import functools
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

from irlab.rules.guards import GUARDS
from irlab.rules.rule import RuleDefinition


@functools.lru_cache(maxsize=256)
def guards_of(rule: RuleDefinition) -> list[str]:
    """The guards that a rule names, itself or in a function that it calls, in the text's order."""
    function = rule.function
    assert isinstance(function, FunctionType)
    names = _names_in(function.__code__, function.__globals__, seen=set())
    return list(dict.fromkeys(names))


def _names_in(code: CodeType, scope: dict[str, object], seen: set[CodeType]) -> Iterator[str]:
    """Each string in the bytecode that is a guard's name. `scope` holds the code's global names."""
    seen.add(code)
    loaded: object = None  # what the instruction at hand looks up, if that is known
    for instruction in dis.get_instructions(code):
        argument = instruction.argval
        if instruction.opname == "LOAD_GLOBAL":
            loaded = scope.get(argument)
        elif isinstance(loaded, ModuleType) and isinstance(argument, str):
            loaded = getattr(loaded, argument, None)  # the second half of `need.both_splat`
        else:
            loaded = None

        is_string = instruction.opname == "LOAD_CONST" and isinstance(argument, str)
        if isinstance(loaded, FunctionType):
            if loaded.__module__.startswith("irlab.") and loaded.__code__ not in seen:
                yield from _names_in(loaded.__code__, loaded.__globals__, seen)
        elif isinstance(argument, CodeType):  # a lambda, an inner function or a generator
            yield from _names_in(argument, scope, seen)
        elif is_string and argument in GUARDS:
            yield argument
