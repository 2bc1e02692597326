"""Reading the file that a command is given."""

import sys
from pathlib import Path

from irlab.cli import CommandError
from irlab.ir import limits
from irlab.ir.source import Source


def read_source(file: str) -> Source:
    """`-` is standard input."""
    name = "<stdin>" if file == "-" else file
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
        data = stream.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise CommandError(f"{name} is over irlab's limit of {limits.FILE_BYTES // 2**20} MiB")
    try:
        return Source.of(data.decode("utf-8"), name)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CommandError(
            f"{name}, line {line}, is not UTF-8 text. If it is UTF-16 or another encoding, save it as UTF-8; "
            "if it is MLIR bytecode, print it with mlir-opt first"
        ) from error
