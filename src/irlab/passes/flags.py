"""The flags that `irlab opt` and `%%mlir` share."""

import argparse
import re
from collections.abc import Sequence

from irlab.passes.pipeline import PASSES, Pass, parse_pipeline
from irlab.rules.engine import LLVM_22, Mode

SEPARATOR = "// -----"
SEPARATOR_LINE = re.compile(rf"^[ \t]*{SEPARATOR}(?!-).*$", re.MULTILINE)

FILE_FLAGS = {
    "explain": "print each rule's guards and outcome, on stderr",
    "split-input-file": f"treat the parts between `{SEPARATOR}` lines as separate files",
    "verify-diagnostics": "check the errors against `// expected-error {{...}}` comments",
    "mlir-print-op-generic": "print every op in the generic form",
}
# Flags of mlir-opt that are accepted and ignored, since irlab always behaves as they ask.
ALWAYS_ON_FLAGS = (
    "allow-unregistered-dialect",
    "mlir-print-local-scope",
    "mlir-disable-threading",
    "verify-each",
)


class _AddToPipeline(argparse.Action):
    """Appends a flag's pass to the pipeline, so that passes run in the order of their flags."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        flag: str | None = None,
    ) -> None:
        name = (flag or "").lstrip("-")
        step = values if name == "pass-pipeline" else f"{name}{{{values}}}"
        namespace.pipeline = [*namespace.pipeline, step]


def _add_pipeline_flag(
    parser: argparse.ArgumentParser, name: str, metavar: str, purpose: str, nargs: str | None = None
) -> None:
    parser.add_argument(
        f"--{name}",
        f"-{name}",
        action=_AddToPipeline,
        dest="pipeline",
        default=[],
        nargs=nargs,
        metavar=metavar,
        help=purpose,
    )


def add_pass_flags(parser: argparse.ArgumentParser) -> None:
    for name, function in PASSES.items():
        first_sentence = (function.__doc__ or "").partition(". ")[0]
        _add_pipeline_flag(parser, name, "=OPTIONS", first_sentence, nargs="?")
    example = "as in builtin.module(func.func(canonicalize))"
    _add_pipeline_flag(parser, "pass-pipeline", "PIPELINE", example)
    add_guard_flags(parser)


def add_file_flags(parser: argparse.ArgumentParser) -> None:
    for flag, purpose in FILE_FLAGS.items():
        parser.add_argument(f"--{flag}", f"-{flag}", action="store_true", help=purpose)
    for flag in ALWAYS_ON_FLAGS:
        parser.add_argument(f"--{flag}", f"-{flag}", action="store_true", help=argparse.SUPPRESS)


def parts_of(text: str, options: argparse.Namespace) -> list[tuple[int, int]]:
    """Where each part of the text starts and ends. Only --split-input-file makes more than one."""
    parts = []
    start = 0
    if options.split_input_file:
        for separator in SEPARATOR_LINE.finditer(text):
            parts.append((start, separator.start()))
            start = separator.end()
    parts.append((start, len(text)))
    return parts


def add_guard_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--without",
        "-without",
        action="append",
        default=[],
        metavar="GUARD",
        help="ignore a guard; repeat it, or use commas",
    )
    purpose = "ignore the guards that this version lacks"
    parser.add_argument("--like", "-like", choices=[LLVM_22], help=purpose)


def looks_like_flag(word: str) -> bool:
    """Whether a word starts with a dash, and is more than dashes."""
    return word.startswith("-") and word.strip("-") != ""


def with_explicit_options(arguments: Sequence[str]) -> list[str]:
    """Turn `--canonicalize FILE` into `--canonicalize= FILE`.

    Otherwise argparse would take the file for the pass's options.
    """
    words = []
    for word in arguments:
        name = word.lstrip("-")
        is_pass = word.startswith("-") and name in PASSES
        words.append(f"--{name}=" if is_pass else word)
    return words


def pipeline_of(options: argparse.Namespace) -> str:
    return ",".join(options.pipeline).replace("{}", "")


def guards_of(options: argparse.Namespace) -> list[str]:
    return [name for names in options.without for name in names.split(",")]


def passes_and_mode(options: argparse.Namespace) -> tuple[list[Pass], Mode]:
    """What the flags ask for. Raises ValueError for a pass or guard that does not exist."""
    return parse_pipeline(pipeline_of(options)), Mode.of(guards_of(options), options.like)


def parse_flags(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    """Read the flags.

    An unknown flag is most likely one of MLIR's many passes. It goes into the pipeline, which
    refuses it with a message about passes.
    """
    options, unknown = parser.parse_known_args(with_explicit_options(arguments))
    flags = [word for word in unknown if looks_like_flag(word)]
    if unknown and not flags:
        parser.error(f"unexpected {unknown[0]!r}: give one file, in quotes if its name has spaces")
    unknown_passes = [flag.lstrip("-").partition("=")[0] for flag in flags]
    options.pipeline = [*unknown_passes, *options.pipeline]
    return options
