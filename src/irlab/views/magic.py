"""The `%%mlir` cell magic. `%load_ext irlab` turns it on."""

import argparse
import shlex
from typing import NoReturn

from IPython.core.error import UsageError

from irlab.passes.flags import add_pass_flags, guards_of, parse_flags, pipeline_of
from irlab.views.rule_explorer import RuleExplorer


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def mlir(line: str, cell: str) -> RuleExplorer:
    """Show the cell's IR in the rule explorer: `%%mlir --canonicalize --without=static-result`.

    It takes the flags of `irlab opt` that choose passes and guards. With none, it verifies.
    """
    parser = _Parser(prog="%%mlir", add_help=False, allow_abbrev=False)
    add_pass_flags(parser)
    parser.add_argument("--explain", "-explain", action="store_true")  # the explorer always does
    try:
        options = parse_flags(parser, shlex.split(line))
        return RuleExplorer(cell, pipeline_of(options), guards_of(options), options.like)
    except ValueError as error:
        raise UsageError(str(error)) from error
