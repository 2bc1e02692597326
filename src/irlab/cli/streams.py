"""Standard streams that a command can rely on, however the shell left them."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

STDOUT = 1
STDERR = 2


class _NamedOutput(io.FileIO):
    """A standard stream whose errors name it, as those about a file do."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.name) from error


def _fill_if_closed(descriptor: int, access: int) -> None:
    """Opens the null device on a closed descriptor.

    Otherwise the next file to be opened would get that number, and with it our output.
    """
    try:
        os.fstat(descriptor)
    except OSError:
        nowhere = os.open(os.devnull, access)
        if nowhere != descriptor:
            os.dup2(nowhere, descriptor)
            os.close(nowhere)


def _drop_what_cannot_be_written(stream: TextIO) -> None:
    """Closes a stream that cannot be flushed, or Python would complain again on exit.

    A stream that works stays open, since a logger may hold it.
    """
    try:
        stream.flush()
    except OSError:
        with suppress(OSError):
            stream.close()


@contextmanager
def _reopened(descriptor: int, name: str, like: TextIO | None) -> Iterator[TextIO]:
    """A buffered stream on the descriptor.

    Without a buffer, Python takes a write that was cut short for a success.
    """
    if like and like.isatty():  # it cannot fill, and on Windows it is no plain file
        yield like
        return
    raw = _NamedOutput(descriptor, "w", closefd=False)
    raw.name = name
    stream = io.TextIOWrapper(
        io.BufferedWriter(raw),
        encoding=like.encoding if like else "utf-8",
        errors="backslashreplace",
        line_buffering=True,
    )
    try:
        yield stream
    finally:
        _drop_what_cannot_be_written(stream)


@contextmanager
def reliable_streams() -> Iterator[None]:
    """Output to a full or closed stdout raises OSError. Messages to a closed stderr are dropped."""
    if sys.stdout is not sys.__stdout__ or sys.stderr is not sys.__stderr__:
        yield  # a program that calls `main` has set streams of its own
        return
    for stream in sys.stdout, sys.stderr:
        if stream:
            stream.flush()
    _fill_if_closed(STDOUT, os.O_RDONLY)  # so that each write fails
    _fill_if_closed(STDERR, os.O_WRONLY)
    with (
        _reopened(STDOUT, "standard output", like=sys.stdout) as stdout,
        _reopened(STDERR, "standard error", like=sys.stderr) as stderr,
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        yield
