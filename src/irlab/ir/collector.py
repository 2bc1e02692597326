"""Keeping Python's garbage collector out of the way while a module is built or rewritten."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Switch the garbage collector off for a while.

    It would walk over every op again and again, only to find that all are still in use.
    That took a sixth of the time.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
