"""The `irlab` command. Each subcommand is a module with `add_arguments`, `run`, and perhaps its own `parse_flags`."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

import irlab

COMMANDS = {
    "lab": "copy the lessons to a working folder and open JupyterLab",
    "opt": "verify and transform MLIR as mlir-opt does, and say why",
    "profile": "count the bank conflicts of a kernel, line by line, without a GPU",
    "hunt": "look for the smallest program that the compiler gets wrong",
    "gpu-check": "run every kernel, and record predicted beside measured",
    "release": "write the lessons for a class: notebooks, handouts or an nbgrader folder",
    "grade": "grade a class's notebooks, with feedback for each student",
    "doctor": "say what works on this machine, and how to get the rest",
}


class CommandError(Exception):
    """Ends the command with its message and exit status 1."""


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if not arguments or arguments[0] not in COMMANDS:
        _overview().parse_args(arguments or ["--help"])  # which prints the help, the version or an error, and exits
    name, *rest = arguments
    command = importlib.import_module(f"irlab.cli.{name.replace('-', '_')}")  # only this one, so that each starts fast
    parser = argparse.ArgumentParser(prog=f"irlab {name}", description=COMMANDS[name], allow_abbrev=False)
    command.add_arguments(parser)
    options = getattr(command, "parse_flags", argparse.ArgumentParser.parse_args)(parser, rest)
    try:
        return int(command.run(options))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again on exit
        return 1
    except (CommandError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"irlab: error: {message}", file=sys.stderr)
        return 1
    except MemoryError:
        print("irlab: error: this needs more memory than there is", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="irlab", description="See what MLIR and a GPU do with your code, and why.")
    parser.add_argument("--version", action="version", version=f"irlab {irlab.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return parser
