"""Runs on this machine's cores, through joblib."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress

from vecsim.errors import RunError
from vecsim.experiment.collector import spare_imports
from vecsim.experiment.inputs import Inputs
from vecsim.experiment.worker import Order, Outcome, Outcomes, perform, warm_up

WORTH_WORKERS_S = 5.0
"""Workers take two or three seconds to import everything, so less work than this is done sooner without."""


class Cores:
    """With `count` left out: all cores, but only once the runs are seen to be long enough to gain."""

    def __init__(self, count: int | None, inputs: Inputs) -> None:
        self.count = count
        self._inputs = sorted(inputs.digests.values())
        self._started = False

    def __call__(self, orders: Sequence[Order], wanted: Callable[[Order], bool]) -> Outcomes:
        waiting = deque(orders)

        def take() -> Iterator[Order]:
            with suppress(IndexError):  # two threads may reach for the last one
                while True:
                    if wanted(order := waiting.popleft()):
                        yield order

        if len(orders) == 1 or self._cores() == 1:
            yield from map(perform, take())
            return
        # Compiled here, the code is in Numba's cache before any worker asks for it.
        for order in {order.key.label: order for order in reversed(orders)}.values():
            warm_up(order)
        pool = _Pool(lambda: self._start(take(), len(waiting)))
        try:
            if self.count is None and not self._started:
                yield from pool.until_worthwhile(take(), waiting)
            else:
                pool.start()
            yield from pool.outcomes or ()
        except BrokenExecutor as error:
            raise RunError(
                "a worker died: it crashed, was killed or ran out of memory (try --jobs 1)"
            ) from error
        finally:
            pool.abort()

    def _cores(self) -> int:
        from joblib import cpu_count

        return self.count or cpu_count()

    def _start(self, orders: Iterator[Order], count: int) -> Outcomes:
        from joblib import Parallel, delayed

        self._started = True
        parallel = Parallel(
            n_jobs=max(2, min(self._cores(), count)),
            backend="loky",
            return_as="generator_unordered",
            max_nbytes=None,
            initializer=_follow,
            initargs=(os.getpid(), self._inputs),
        )
        with _interrupts_held():
            return parallel(delayed(perform)(order) for order in orders)


class _Pool:
    """Worker processes that may be started while this process is busy with a run of its own."""

    def __init__(self, launch: Callable[[], Outcomes]) -> None:
        self._launch = launch
        self.outcomes: Outcomes | None = None

    def start(self) -> None:
        self.outcomes = self._launch()

    def until_worthwhile(self, orders: Iterator[Order], waiting: deque[Order]) -> Iterator[Outcome]:
        """Make runs here. A thread watches the pace, as the very first run may take an hour."""
        began, total, over = time.monotonic(), len(waiting), threading.Event()

        def watch() -> None:
            while not over.wait(0.5):
                pace_s = (time.monotonic() - began) / max(total - len(waiting), 1)
                if pace_s * len(waiting) > WORTH_WORKERS_S:
                    over.set()
                    self.start()

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            while not over.is_set() and (order := next(orders, None)):
                yield perform(order)
        finally:
            over.set()
            watcher.join()
        if waiting and self.outcomes is None:  # no process could be started
            yield from map(perform, orders)

    def abort(self) -> None:
        """joblib ends its workers on an exception, where `close` would add a warning."""
        if self.outcomes is not None:
            with suppress(InterruptedError):
                self.outcomes.throw(InterruptedError())


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit this, so that a Ctrl-C while they still import prints no traceback from each."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    for tracker in (resource_tracker, loky_tracker):
        tracker.ensure_running()  # starting one lets the signal through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow(parent: int, inputs: list[str]) -> None:
    """In a worker: leave Ctrl-C to the parent, and end when the parent is killed.

    joblib reuses workers only while these arguments stay the same, so none outlives an edit to `inputs`
    with the old file still in memory.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    spare_imports()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # not so behind the launcher of a Windows virtual environment
        threading.Thread(target=watch, daemon=True).start()
