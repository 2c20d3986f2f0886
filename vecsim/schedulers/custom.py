"""Users' own scheduler classes: found, built and guarded, so that a fault in one is named."""

import importlib.util
import inspect
import sys
import traceback
import zlib
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from vecsim.errors import InputError, RunError, suggest
from vecsim.model.arrays import Ints
from vecsim.model.problem import REJECT, Problem
from vecsim.schedulers.base import Scheduler


class Guarded(Scheduler):
    """Gives a user's scheduler a problem that it may keep or change, and checks what comes back."""

    def __init__(self, inner: Any, label: str) -> None:
        self.inner = inner
        self.label = label

    def decide(self, problem: Problem) -> Ints:
        try:
            answer = self.inner.decide(problem.copy())
        except (Exception, SystemExit) as error:
            cause = _cause(error, self.inner.decide)
            raise RunError(f"scheduler '{self.label}' failed: {cause}") from error
        try:
            return as_plan(answer, problem)
        except ValueError as error:
            raise RunError(f"scheduler '{self.label}' ({_place(self.inner.decide)}) {error}") from None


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


def class_in_file(file: Path, name: str) -> type:
    """The class of this name in a Python file."""
    module = _module(file, file.stat().st_mtime_ns)
    found = getattr(module, name, None)
    if not isinstance(found, type):
        own = [key for key, item in vars(module).items() if _defined_in(item, module)]
        raise InputError(f"{file} has no class '{name}'" + (f"; {suggest(name, own)}" if own else ""))
    return found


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
        raise InputError(f"cannot build {cls.__name__}: {_cause(error, cls.__init__)}") from error
    return scheduler


def give_rng(scheduler: Any, rng: np.random.Generator) -> None:
    """Set `rng`, also in a frozen dataclass, unless the class has slots and none for it."""
    with suppress(AttributeError):
        object.__setattr__(scheduler, "rng", rng)


@lru_cache
def _module(file: Path, _modified_ns: int) -> ModuleType:
    """Run a file once for each version of it. As for any script, it can import the files beside it."""
    name = f"vecsim_scheduler_{zlib.crc32(bytes(file)):x}"
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or not file.is_file():
        raise InputError(f"{file} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    try:
        # Not through the loader, whose bytecode cache misses an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename or file}, line {error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise InputError(_cause(error, module)) from error
    return module


def _defined_in(item: object, module: ModuleType) -> bool:
    return isinstance(item, type) and item.__module__ == module.__name__


def _place(function: Any) -> str:
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else "compiled code"


def _cause(error: BaseException, source: Any) -> str:
    """The error, at the last line that it passed in the file of `source`, a function or a module."""
    code = getattr(source, "__code__", None)
    file = code.co_filename if code else getattr(source, "__file__", None)
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f"{file}, line {lines[-1]}: " if lines else f"{_place(source)}: " if code else ""
    return f"{place}{type(error).__name__}: {error}"
