"""A progress bar. It is irlab's own, since `gpu-check` must run with only numpy and CuPy."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
WIDTH = 30
ERASE_LINE = "\r\033[K"


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[..., None]]:
    """Gives a function `show(done, label)` that draws the bar.

    On a terminal the bar is redrawn in place. In a log it gets a line whenever it grows.
    """
    is_terminal = sys.stderr.isatty()
    last_length = -1

    def show(done: int, label: str = "") -> None:
        nonlocal last_length
        length = WIDTH * done // total
        bar = ("#" * length).ljust(WIDTH, ".")
        line = f"[{bar}] {done}/{total} {label}"
        if is_terminal:
            print(ERASE_LINE + line, end="", file=sys.stderr, flush=True)
        elif length != last_length:
            print(line, file=sys.stderr, flush=True)
        last_length = length

    try:
        yield show
    finally:
        if is_terminal:
            print(ERASE_LINE, end="", file=sys.stderr, flush=True)


def with_progress(tasks: Sequence[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    """Yields each (label, task), under a bar that shows its label."""
    with progress_bar(len(tasks)) as show:
        for done, (label, task) in enumerate(tasks):
            show(done, label)
            yield label, task
