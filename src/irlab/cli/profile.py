"""`irlab profile`: the bank conflicts of a kernel, line by line."""

import argparse
import json
import sys

from irlab.banks import ARCHITECTURES, NoFigures
from irlab.cli import CommandError
from irlab.cli.files import read_source
from irlab.ir import IRError, limits
from irlab.ir.syntax.parser import Parser
from irlab.passes.pipeline import verified
from irlab.profiler import profile
from irlab.simulator.mlir.settings import AS_FLAGS, SettingsError, named_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="MLIR text; - or nothing for standard input"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--block", metavar="32x8", help="the block size, if the file has none or to try another")
    parser.add_argument("--arg", action="append", default=[], metavar="NAME=VALUE", help="a scalar argument; repeat it")
    parser.add_argument("--block-id", default="0", metavar="X,Y,Z", help="which block of the grid to run (0,0,0)")
    parser.add_argument("--arch", default="nvidia", help=f"{', '.join(ARCHITECTURES)} (nvidia)")
    parser.add_argument(
        "--max-steps", type=int, default=limits.STEPS, metavar="N", help=f"ops to run at most ({limits.STEPS})"
    )
    parser.epilog = "The exit status is 1 if a shared access is out of bounds or misaligned."


def run(options: argparse.Namespace) -> int:
    try:
        result = profile(
            verified(Parser(read_source(options.file)).module()),
            block=options.block,
            arguments=named_arguments(options.arg),
            block_id=options.block_id,
            arch=options.arch,
            max_steps=options.max_steps,
            wording=AS_FLAGS,
        )
    except IRError as error:
        print(error, file=sys.stderr)
        return 1
    except (SettingsError, NoFigures) as error:
        raise CommandError(error) from error
    if options.json and not result.accesses:
        print(result.total, file=sys.stderr)
    for diagnostic in result.diagnostics:
        print(diagnostic, file=sys.stderr)
    print(json.dumps({"accesses": [each.as_json() for each in result.accesses]}) if options.json else result.table())
    return 0 if result.ok else 1
