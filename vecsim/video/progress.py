"""Progress through a video, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def shown(frames: Iterable[T], what: str, total: int | None) -> Iterable[T]:
    """The frames, with a bar on a terminal and with one line in a log."""
    if not sys.stderr.isatty():
        print(what, file=sys.stderr)
        return frames
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(frames, escape(what), total, console=Console(stderr=True), transient=True)
