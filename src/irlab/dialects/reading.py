"""From MLIR text to a valid module, with every dialect that irlab knows."""

import re

from irlab.dialects import VERIFIERS, load
from irlab.ir import IRError, Module
from irlab.ir.collector import collector_paused
from irlab.ir.source import Source, shorten
from irlab.ir.syntax.parser import Parser
from irlab.rules import Step
from irlab.rules.engine import Mode
from irlab.rules.trace import diagnostic_for
from irlab.rules.verify import Verifier

_FILE_NAME = re.compile(r"(?!//)[^\n{}]*\.mlir")


def parse(text: str, *, verify: bool = True) -> Module:
    """Read MLIR text. Raises IRError, with the line and column, unless it is valid."""
    if not isinstance(text, str) or _FILE_NAME.fullmatch(text):
        given = shorten(repr(text))
        raise TypeError(f"expected MLIR text, not {given}; for a file, pass Path(...).read_text()")
    load()
    module = Parser(Source.of(text)).module()
    return verified(module) if verify else module


@collector_paused()
def verified(module: Module) -> Module:
    """The module itself, if it is valid. Otherwise raises IRError for its first error."""
    load()
    steps: list[Step] = []
    errors = Verifier(VERIFIERS, Mode(), remembers=True).errors(module.op, steps)
    # What a rule rejects is reported before any other error, as when passes run.
    for diagnostic in [*map(diagnostic_for, steps), *errors]:
        if diagnostic and diagnostic.severity == "error":
            raise IRError(diagnostic.location, diagnostic.message)
    return module
