"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import time
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

LINE_EVERY_S = 10.0


class Progress:
    """Counts `unit`s of work, or shows the share done where there is no unit."""

    def __init__(self, title: str, unit: str = "", quiet: bool = False) -> None:
        self._title, self._unit = title, unit
        self._console = Console(stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False)
        self._live = not quiet and (self._console.is_interactive or self._console.is_jupyter)
        self._bar = Bar(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(title, total=None)
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._live:
            self._bar.stop()

    def show(self, done: float, total: float = 1.0) -> None:
        text = f"{self._title}: " + (
            f"{done} of {total} {self._unit}" if self._unit else f"{done / total:.0%}"
        )
        self._bar.update(self._task, description=text, completed=done, total=total)
        if not self._live and (done == total or time.monotonic() - self._last_line > LINE_EVERY_S):
            self._last_line = time.monotonic()
            self.say(text)

    def doing(self, what: str) -> None:
        self._bar.update(self._task, description=f"{self._title}: {what}")

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)
