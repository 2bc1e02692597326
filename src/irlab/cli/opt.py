"""`irlab opt`: mlir-opt's command line, for the passes that irlab models."""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

from irlab.cli import CommandError
from irlab.cli.expectations import unmet_expectations
from irlab.cli.files import read_source
from irlab.files import write_whole
from irlab.ir import Diagnostic, IRError
from irlab.ir.source import Source
from irlab.ir.syntax.parser import Parser
from irlab.passes.flags import (
    SEPARATOR,
    add_file_flags,
    add_pass_flags,
    parse_flags,
    parts_of,
    passes_and_mode,
)
from irlab.passes.pipeline import Pass, run_in_place
from irlab.rules import GUARDS
from irlab.rules.engine import Mode

__all__ = ["add_arguments", "parse_flags", "run"]


class _Outcome(NamedTuple):
    """What became of one part of the file."""

    text: str
    passed: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help="MLIR text; - or nothing for standard input",
    )
    parser.add_argument(
        "-o", "--o", dest="output", default="-", metavar="FILE", help="write the result there"
    )
    add_pass_flags(parser)
    add_file_flags(parser)
    parser.add_argument(
        "--list-guards",
        action="store_true",
        help="print every guard, and where upstream stands on it",
    )


def run(options: argparse.Namespace) -> int:
    if options.list_guards:
        for name, guard in sorted(GUARDS.items()):
            print(f"{name:<26}{guard.upstream:<18}{guard.meaning}")
        return 0
    try:
        passes, mode = passes_and_mode(options)
    except ValueError as error:
        raise CommandError(error) from error
    output = None if options.output == "-" else Path(options.output)
    # A missing folder is more likely a slip of the hand than a wish for a new one.
    if output and not output.parent.exists():
        raise CommandError(f"{output}: No such file or directory")

    source = read_source(options.file, output)
    outcomes = []
    for start, end in parts_of(source.text, options):
        outcomes.append(_process(source, start, end, passes, mode, options))

    text = f"{SEPARATOR}\n".join(outcome.text for outcome in outcomes)
    passed = all(outcome.passed for outcome in outcomes)
    if not output:
        sys.stdout.buffer.write(text.encode())
    elif passed:
        write_whole(output, text.encode())
    return 0 if passed else 1


def _process(
    source: Source,
    start: int,
    end: int,
    passes: list[Pass],
    mode: Mode,
    options: argparse.Namespace,
) -> _Outcome:
    """Parses one part of the file, runs the passes on it, and prints its diagnostics."""
    text = ""
    diagnostics: list[Diagnostic]
    try:
        result = run_in_place(Parser(source, start, end).module(), passes, mode)
        diagnostics = result.diagnostics
        if options.explain:
            print(result.explain(), file=sys.stderr)
        if result.ok:
            text = result.module.text(generic=options.mlir_print_op_generic)
    except IRError as error:
        diagnostics = [error.diagnostic]
    if options.verify_diagnostics:
        diagnostics = unmet_expectations(source, start, end, diagnostics)
    for diagnostic in diagnostics:
        print(diagnostic, file=sys.stderr)
    has_errors = any(diagnostic.severity == "error" for diagnostic in diagnostics)
    return _Outcome(text, passed=not has_errors)
