"""A progress bar. It is our own because `gpu-check` must run where only numpy and CuPy are installed."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
WIDTH = 30


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[..., None]]:
    """Gives `show(done, label)`. On a terminal the bar is redrawn; in a log it gets a line whenever it grows."""
    erase = "\r\033[K" if sys.stderr.isatty() else ""
    last = -1

    def show(done: int, label: str = "") -> None:
        nonlocal last
        length = WIDTH * done // total
        if erase or length != last:
            print(
                f"{erase}[{'#' * length:.<{WIDTH}}] {done}/{total} {label}",
                end="" if erase else "\n",
                file=sys.stderr,
                flush=True,
            )
        last = length

    try:
        yield show
    finally:
        print(erase, end="", file=sys.stderr, flush=True)


def with_progress(tasks: Sequence[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    """Yields each (label, task) in turn."""
    with progress_bar(len(tasks)) as show:
        for done, task in enumerate(tasks):
            show(done, task[0])
            yield task
