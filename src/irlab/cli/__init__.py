"""The `irlab` command. This module imports little, since only `main` handles Ctrl-C."""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C
YOUNG_OBJECTS = 50_000  # between two runs of the garbage collector; Python's own figure is 700


class CommandError(Exception):
    """Ends the command with its message and exit status 1."""


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Ctrl-C waits until the block ends. In an import it can be lost, or become another error."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with interrupts_held():
            from irlab.cli import commands
        if argv is None:
            argv = sys.argv[1:]
            # The process is ours. Looking for garbage while it starts and as it ends took a tenth
            # of a short command's time.
            gc.set_threshold(YOUNG_OBJECTS)
            atexit.register(gc.freeze)
        return commands.run(list(argv))
    except KeyboardInterrupt:
        return INTERRUPTED
