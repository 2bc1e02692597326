"""Reading the file that a command is given."""

import os
import stat
import sys
from pathlib import Path
from typing import BinaryIO

from irlab.cli import CommandError
from irlab.ir import limits
from irlab.ir.source import Source


def _open(file: str) -> BinaryIO:
    if file != "-":
        return Path(file).open("rb")
    if not sys.stdin:
        raise CommandError("standard input is closed: name a file to read")
    return sys.stdin.buffer


def _is_same_file(stream: BinaryIO, output: Path | None) -> bool:
    """Whether the input is also the output. A terminal or /dev/null may be, and does not count."""
    try:
        read = os.fstat(stream.fileno())
        written = output.stat() if output else os.fstat(sys.stdout.fileno())
    except OSError:  # the output is not there yet, or a stream is not a file
        return False
    return stat.S_ISREG(read.st_mode) and os.path.samestat(read, written)


def read_source(file: str, output: Path | None = None) -> Source:
    """The text of a file, or of standard input for `-`.

    It is an error if `output`, by default standard output, is that same file.
    """
    name = "<stdin>" if file == "-" else file
    with _open(file) as stream:
        if _is_same_file(stream, output):
            raise CommandError(_overwrite_message(name, output))
        data = stream.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise CommandError(f"{name} is over irlab's limit of {limits.FILE_BYTES // 2**20} MiB")
    try:
        return Source.of(data.decode("utf-8"), name)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CommandError(
            f"{name}, line {line}, is not UTF-8 text. "
            "If it is UTF-16 or another encoding, save it as UTF-8; "
            "if it is MLIR bytecode, print it with mlir-opt first"
        ) from error


def _overwrite_message(input_name: str, output: Path | None) -> str:
    if output:
        return f"-o would overwrite the input, {output}: choose another name"
    return f"standard output goes to the input, {input_name}: send it to another file"
