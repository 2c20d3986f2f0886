"""Users' own scheduler classes: found, built and guarded, so that a fault in one is named."""

import inspect
import traceback
from contextlib import suppress
from importlib.metadata import EntryPoint
from typing import Any

import numpy as np

from vecsim.errors import InputError, RunError, suggest
from vecsim.model.arrays import Ints
from vecsim.model.control import Allocation, Demand
from vecsim.model.problem import REJECT, Problem
from vecsim.schedulers.base import Scheduler


class Guarded(Scheduler):
    """Gives a user's scheduler a problem that it may keep or change, and checks what comes back."""

    def __init__(self, inner: Any, label: str) -> None:
        self.inner = inner
        self.label = label
        if callable(getattr(inner, "control", None)):
            self.control = self._control

    def decide(self, problem: Problem) -> Ints:
        answer = self._ask(self.inner.decide, problem.copy())
        try:
            return as_plan(answer, problem)
        except ValueError as error:
            raise RunError(f"scheduler '{self.label}' ({_place(self.inner.decide)}) {error}") from None

    def _control(self, demand: Demand) -> Allocation:
        shape, answer = demand.shares.shape, self._ask(self.inner.control, demand)
        try:
            return as_allocation(answer, shape)
        except ValueError as error:
            raise RunError(f"scheduler '{self.label}' ({_place(self.inner.control)}) {error}") from None

    def _ask(self, method: Any, question: Problem | Demand) -> object:
        try:
            return method(question)
        except (Exception, SystemExit) as error:
            raise RunError(f"scheduler '{self.label}' failed: {cause(error, method)}") from error


def as_plan(answer: object, problem: Problem) -> Ints:
    """What `decide` returned as a plan, or a `ValueError` that says why it is none."""
    tasks, options = problem.value.shape
    try:
        plan = np.asarray(answer)
    except (TypeError, ValueError):
        plan = np.asarray(None)
    whole = plan.dtype.kind in "iu" or (plan.dtype.kind == "f" and np.array_equal(plan, np.floor(plan)))
    if plan.shape != (tasks,) or not whole:
        raise ValueError(
            f"returned {answer!r:.80}; a plan is one whole number for each task, and there are {tasks}"
        )
    for task, option in enumerate(plan.tolist()):
        if not REJECT <= option < options:
            raise ValueError(
                f"gave task {task} option {option}; the options are 0 to {options - 1}, or -1 to reject"
            )
        if option != REJECT and problem.value[task, int(option)] == -np.inf:
            raise ValueError(f"gave task {task} option {option}, which is forbidden; see problem.allowed")
    return plan.astype(np.int64)


def as_allocation(answer: Any, shape: tuple[int, ...]) -> Allocation:
    """What `control` returned with arrays of this shape, or a `ValueError` that says why it cannot be."""
    try:
        shares, priorities = (
            np.broadcast_to(np.asarray(given, float), shape)
            for given in (answer.shares, answer.cache_priorities)
        )
    except (AttributeError, TypeError, ValueError):
        raise ValueError(
            f"returned {answer!r:.80}; control returns an Allocation whose arrays fit {shape}: "
            "RSUs by task types"
        ) from None
    if not (np.isfinite(shares + priorities).all() and shares.min() >= 0 and priorities.min() > 0):
        raise ValueError("must give shares of at least 0 and cache priorities above 0, all finite")
    return Allocation(shares, priorities)


def class_at(entry: EntryPoint) -> type:
    """The class that an installed package offers."""
    try:
        return entry.load()
    except Exception as error:
        raise InputError(f"cannot load {entry.value}: {type(error).__name__}: {error}") from error


def instance(cls: Any, options: dict[str, Any], rng: np.random.Generator) -> Any:
    """An object of a user's class, with `rng` in place before its `__init__` runs."""
    if not callable(getattr(cls, "decide", None)) or inspect.isabstract(cls):
        raise InputError(f"{cls.__name__} needs a method decide(self, problem)")
    parameters = inspect.signature(cls).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in options:
            if key not in parameters:
                raise InputError(f"{cls.__name__} has no option '{key}'; {suggest(key, parameters)}")
    if "rng" in parameters:
        options = options | {"rng": rng}
    try:
        scheduler = cls.__new__(cls)
        give_rng(scheduler, rng)
        scheduler.__init__(**options)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot build {cls.__name__}: {cause(error, cls.__init__)}") from error
    return scheduler


def give_rng(scheduler: Any, rng: np.random.Generator) -> None:
    """Set `rng`, also in a frozen dataclass, unless the class has slots and none for it."""
    with suppress(AttributeError):
        object.__setattr__(scheduler, "rng", rng)


def _place(function: Any) -> str:
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else "compiled code"


def cause(error: BaseException, source: Any) -> str:
    """The error, at the last line that it passed in the file of `source`, a function or a module."""
    code = getattr(source, "__code__", None)
    file = code.co_filename if code else getattr(source, "__file__", None)
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f"{file}, line {lines[-1]}: " if lines else f"{_place(source)}: " if code else ""
    return f"{place}{type(error).__name__}: {error}"
