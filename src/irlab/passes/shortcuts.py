"""One function for each thing that people ask of irlab's compiler."""

from collections.abc import Iterable, Mapping, Sequence

from irlab.ir import Module
from irlab.passes.pipeline import Pass, raise_first_error, run
from irlab.rules import Result, RuleDefinition

Guards = str | Iterable[str]


def verify(
    program: Module | str, without: Guards = (), like: str | None = None, *, rules: Sequence[RuleDefinition] = ()
) -> Result:
    """Check a program. `.ok` gives the verdict, `.errors` the messages and `.steps` every guard."""
    return run(program, "", without, like, rules=rules)


def canonicalize(
    program: Module | str, without: Guards = (), like: str | None = None, *, rules: Sequence[RuleDefinition] = ()
) -> Result:
    """Apply TOSA's folds to a copy of the program. Has `.module` and `.steps`; invalid input raises IRError."""
    return _of_valid_input(run(program, "canonicalize", without, like, rules=rules))


def optimize_shared_memory(program: Module | str, without: Guards = (), like: str | None = None) -> Result:
    """Apply MLIR's shared-memory swizzle to a copy of the program. Invalid input raises IRError."""
    return _of_valid_input(run(program, "nvgpu-optimize-shared-memory", without, like))


def solve_shared_memory(
    program: Module | str,
    *,
    block: int | str | Sequence[int] = "",
    arguments: Mapping[str, object] | None = None,
    arch: str = "nvidia",
) -> Result:
    """Give each shared buffer of a copy of the program its best layout. The options are those of `irlab.profile`."""
    size = block if isinstance(block, str) else "x".join(map(str, block if isinstance(block, Iterable) else [block]))
    given = ",".join(f"{name}={value}" for name, value in (arguments or {}).items())
    return _of_valid_input(
        run(program, [Pass("irlab-solve-shared-memory", {"block": size, "arguments": given, "arch": arch})])
    )


def _of_valid_input(result: Result) -> Result:
    if not result.crash:
        raise_first_error(result)
    return result
