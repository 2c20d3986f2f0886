"""One run, timed, wherever it is made: in this process, on another core or on a cluster."""

import time
import traceback
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from vecsim.errors import InputError, RunError
from vecsim.experiment.files import refusal
from vecsim.experiment.saved import RunKey, pack
from vecsim.experiment.studies import study_of
from vecsim.study import Job


@dataclass(frozen=True)
class Order:
    key: RunKey
    kind: str
    job: Job


@dataclass(frozen=True)
class Finished:
    key: RunKey
    row: dict[str, float]
    warnings: tuple[str, ...]
    packed: bytes


@dataclass(frozen=True)
class Failed:
    """A value, not an exception, so that the runs that are sent back with it are not lost."""

    key: RunKey
    error: InputError | RunError
    trace: str = ""
    fatal: bool = False
    """The other methods would fail too."""


Outcome = Finished | Failed
Outcomes = Generator[Outcome, None, None]


def perform(order: Order) -> Outcome:
    if failed := warm_up(order):
        return failed
    try:
        if order.job.problems is not None:
            order.job.problems.mkdir(exist_ok=True)
        wall, cpu = time.perf_counter(), time.process_time()
        run = study_of(order.kind).run(order.job)
        times = {"wall_s": time.perf_counter() - wall, "cpu_s": time.process_time() - cpu}
        row = {name: np.asarray(value).item() for name, value in run.row.items()} | times
        return Finished(
            order.key, row, run.warnings, pack(order.key, replace(run, row=row), order.job.records)
        )
    except Exception as error:
        return _failed(order, error)


def warm_up(order: Order) -> Failed | None:
    try:
        study_of(order.kind).warm_up(order.job)
    except Exception as error:
        return _failed(order, error)
    return None


def _failed(order: Order, error: Exception) -> Failed:
    trace = "".join(traceback.format_exception(error))
    if isinstance(error, InputError | RunError):
        return Failed(order.key, error.with_traceback(None), trace, fatal=isinstance(error, InputError))
    if isinstance(error, OSError):
        problem = f"cannot use {error.filename or order.job.records}: {refusal(error)}"
        return Failed(order.key, RunError(problem), trace, fatal=True)
    place = traceback.extract_tb(error.__traceback__)[-1]
    problem = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
    who = f"{study_of(order.kind).METHOD} '{order.key.label}'"
    return Failed(order.key, RunError(f"a run of {who} failed: {problem}"), trace)
