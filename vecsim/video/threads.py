"""Keeping a library to one thread for a while: its idle threads spin, which costs CPU time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def one_thread(get: Callable[[], int], put: Callable[[int], None]) -> Iterator[None]:
    before = get()
    put(1)
    try:
        yield
    finally:
        put(before)
