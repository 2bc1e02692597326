"""`irlab profile`: a kernel's wavefronts, sectors and divergent branches, line by line."""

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
from irlab.simulator.launch import LaunchError, named_arguments
from irlab.simulator.options import AS_FLAGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="MLIR text; - for standard input (-)")
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--grid", metavar="4x4", help="run a whole grid of this size, or 'all' for the file's own")
    add("--block", metavar="32x8", help="the block size, if the file has none or to try another")
    add("--block-id", default="0", metavar="X,Y,Z", help="with no --grid, the block to run (0,0,0)")
    add("--arg", action="append", default=[], metavar="NAME=VALUE", help="a scalar; repeat it")
    add("--shared-mem", type=int, metavar="BYTES", help="the size of dynamic shared memory")
    add("--arch", default="nvidia", help=f"{', '.join(ARCHITECTURES)} (nvidia)")
    steps_help = f"ops to run at most ({limits.STEPS})"
    add("--max-steps", type=int, default=limits.STEPS, metavar="N", help=steps_help)
    parser.epilog = "The exit status is 1 if a shared access is out of bounds or misaligned."


def run(options: argparse.Namespace) -> int:
    try:
        result = profile(
            verified(Parser(read_source(options.file)).module()),
            grid=options.grid,
            block=options.block,
            shared_mem=options.shared_mem,
            arguments=named_arguments(options.arg),
            block_id=options.block_id,
            arch=options.arch,
            max_steps=options.max_steps,
            wording=AS_FLAGS,
        )
    except IRError as error:
        print(error, file=sys.stderr)
        return 1
    except (LaunchError, NoFigures) as error:
        raise CommandError(error) from error
    if options.json and not result.accesses:
        print(result.total, file=sys.stderr)
    for diagnostic in result.diagnostics:
        print(diagnostic, file=sys.stderr)
    print(json.dumps(result.as_json()) if options.json else result.table())
    return 0 if result.ok else 1
