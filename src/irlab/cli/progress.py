"""A progress bar. It is our own because `gpu-check` must run where only numpy and CuPy are installed."""

import sys
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
WIDTH = 30


def with_progress(tasks: Sequence[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    """Yields each (label, task) in turn, showing on stderr how far we are."""
    redraw = sys.stderr.isatty()
    erase = "\r\033[K" if redraw else ""
    try:
        for done, task in enumerate(tasks):
            bar = "#" * (WIDTH * done // len(tasks))
            line = f"{erase}[{bar:.<{WIDTH}}] {done + 1}/{len(tasks)} {task[0]}"
            print(line, end="" if redraw else "\n", file=sys.stderr, flush=True)
            yield task
    finally:
        print(erase, end="", file=sys.stderr, flush=True)
