"""`irlab hunt`: look for the smallest program that the compiler gets wrong."""

import argparse
import sys

from irlab.cli import INTERRUPTED, CommandError
from irlab.cli.progress import progress_bar
from irlab.hunter.hunting import PROGRAMS, hunt
from irlab.passes.flags import add_guard_flags, guards_of
from irlab.rules import UnknownGuard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_guard_flags(parser)
    parser.add_argument(
        "--programs", type=int, default=PROGRAMS, metavar="N", help=f"how many to try ({PROGRAMS})"
    )
    parser.add_argument("--seed", type=int, default=0, help="another seed tries other programs (0)")
    parser.epilog = "A find goes to stdout as a lit test, with exit status 1."


def run(options: argparse.Namespace) -> int:
    if options.programs < 1:
        raise CommandError("--programs must be at least 1")
    try:
        with progress_bar(options.programs) as show:
            outcome = hunt(
                without=guards_of(options),
                like=options.like,
                programs=options.programs,
                seed=options.seed,
                progress=show,
            )
    except UnknownGuard as error:
        raise CommandError(error) from error
    if not outcome.finding:
        print(outcome)
        return INTERRUPTED if outcome.interrupted else 0
    print(outcome.lit_test(), end="", flush=True)
    print(f"Found after {outcome.tried} programs. {outcome.replay()}", file=sys.stderr)
    return 1
