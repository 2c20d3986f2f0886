"""Keeps Python's garbage collector off the libraries, which are a quarter of a short command's time."""

import atexit
import gc
import sys
from functools import cache


@cache
def spare_imports() -> None:
    """For a process of our own: a command or a worker, never the user's program.

    An import makes many objects and no garbage. A collection that follows one moves all young objects to
    the oldest generation unseen, so that whatever garbage is among them is still found later.
    """
    modules = 0

    def promote(phase: str, info: dict[str, int]) -> None:
        nonlocal modules
        if phase == "start" and modules != (modules := len(sys.modules)):
            gc.freeze()
            gc.unfreeze()

    gc.set_threshold(10_000)  # so that one large module is not scanned between its imports
    gc.callbacks.append(promote)
    atexit.register(gc.freeze)  # the system takes the memory back anyway
    atexit.register(gc.callbacks.remove, promote)
