"""The flags that `irlab opt` and `%%mlir` share."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from irlab.passes.pipeline import PASSES, Pass, parse_pipeline
from irlab.rules.engine import LLVM_22, Mode

SEPARATOR = "// -----"


class _AddToPipeline(argparse.Action):
    """Passes run in the order of their flags."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, flag: str | None = None
    ) -> None:
        name = (flag or "").lstrip("-")
        namespace.pipeline = [*namespace.pipeline, values if name == "pass-pipeline" else f"{name}{{{values}}}"]


def add_pass_flags(parser: argparse.ArgumentParser) -> None:
    shared: dict[str, Any] = {"action": _AddToPipeline, "dest": "pipeline", "default": []}
    for name, function in PASSES.items():
        purpose = (function.__doc__ or "").partition(". ")[0]
        parser.add_argument(f"--{name}", f"-{name}", nargs="?", metavar="=OPTIONS", help=purpose, **shared)
    parser.add_argument(
        "--pass-pipeline",
        "-pass-pipeline",
        metavar="PIPELINE",
        help="as in builtin.module(func.func(canonicalize))",
        **shared,
    )
    add_guard_flags(parser)


def add_file_flags(parser: argparse.ArgumentParser) -> None:
    for flag, purpose in (
        ("explain", "print each rule's guards and outcome, on stderr"),
        ("split-input-file", f"treat the parts between `{SEPARATOR}` lines as separate files"),
        ("verify-diagnostics", "check the errors against `// expected-error {{...}}` comments"),
        ("mlir-print-op-generic", "print every op in the generic form"),
    ):
        parser.add_argument(f"--{flag}", f"-{flag}", action="store_true", help=purpose)
    # irlab always behaves as these ask.
    for flag in "allow-unregistered-dialect", "mlir-print-local-scope", "mlir-disable-threading", "verify-each":
        parser.add_argument(f"--{flag}", f"-{flag}", action="store_true", help=argparse.SUPPRESS)


def parts_of(text: str, options: argparse.Namespace) -> list[tuple[int, int]]:
    """Where each part of the text starts and ends."""
    cuts = re.finditer(rf"(?m)^[ \t]*{SEPARATOR}(?!-).*$", text) if options.split_input_file else ()
    edges = [0, *(edge for cut in cuts for edge in cut.span()), len(text)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def add_guard_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--without",
        "-without",
        action="append",
        default=[],
        metavar="GUARD",
        help="ignore a guard; repeat it, or use commas",
    )
    parser.add_argument("--like", "-like", choices=[LLVM_22], help="ignore the guards that this version lacks")


def with_explicit_options(arguments: Sequence[str]) -> list[str]:
    """`--canonicalize FILE` must not take the file for its options, so it becomes `--canonicalize= FILE`."""
    return [
        f"--{word.lstrip('-')}=" if word.startswith("-") and word.lstrip("-") in PASSES else word for word in arguments
    ]


def pipeline_of(options: argparse.Namespace) -> str:
    return ",".join(options.pipeline).replace("{}", "")


def guards_of(options: argparse.Namespace) -> list[str]:
    return [name for names in options.without for name in names.split(",")]


def passes_and_mode(options: argparse.Namespace) -> tuple[list[Pass], Mode]:
    """Raises ValueError for a pass or guard that does not exist."""
    return parse_pipeline(pipeline_of(options)), Mode.of(guards_of(options), options.like)


def parse_flags(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    """A flag that we do not know is most likely one of MLIR's many passes, so it goes to the pipeline to be refused."""
    options, unknown = parser.parse_known_args(with_explicit_options(arguments))
    flags = [word for word in unknown if word.startswith("-") and word.strip("-")]
    if unknown and not flags:
        parser.error(f"unexpected {unknown[0]!r}: give one file, in quotes if its name has spaces")
    options.pipeline = [*(flag.lstrip("-").partition("=")[0] for flag in flags), *options.pipeline]
    return options
