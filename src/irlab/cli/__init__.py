"""The `irlab` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

import irlab

COMMANDS = {
    "lab": "copy the lessons to a working folder and open JupyterLab",
    "opt": "verify and transform MLIR as mlir-opt does, and say why",
    "gpu-check": "run every kernel, and record predicted beside measured",
    "doctor": "say what works on this machine, and how to get the rest",
}


class CommandError(Exception):
    """Ends the command with its message and exit status 1."""


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="irlab", description="See what MLIR and a GPU do with your code, and why.")
    parser.add_argument("--version", action="version", version=f"irlab {irlab.__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if arguments[:1] == [name]:  # import only the command in use, so that each starts fast
            command = importlib.import_module(f"irlab.cli.{name.replace('-', '_')}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    options = parser.parse_args(arguments or ["--help"])
    try:
        return int(options.run(options))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again on exit
        return 1
    except (CommandError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"irlab: error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
