"""What the `%%mlir` cell magic shows: a rule explorer for each part of the cell."""

import argparse
import shlex
from typing import NoReturn

from IPython.core.error import UsageError

from irlab.passes.flags import add_file_flags, add_pass_flags, guards_of, parse_flags, parts_of, pipeline_of
from irlab.views.rule_explorer import RuleExplorer


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def explorers(line: str, cell: str) -> list[RuleExplorer]:
    parser = _Parser(prog="%%mlir", add_help=False, allow_abbrev=False)
    add_pass_flags(parser)
    add_file_flags(parser)
    try:
        options = parse_flags(parser, shlex.split(line))
        settings = pipeline_of(options), guards_of(options), options.like
        return [
            RuleExplorer(cell[start:end], *settings, generic=options.mlir_print_op_generic)
            for start, end in parts_of(cell, options)
        ]
    except ValueError as error:
        raise UsageError(str(error)) from error
