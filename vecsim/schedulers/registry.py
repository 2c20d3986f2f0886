"""From a scheduler's name in a scenario to an object that decides."""

import pkgutil
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import numpy as np

from vecsim.errors import InputError, SettingError, suggest
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.settings import Method, Section
from vecsim.schedulers import custom, user_files
from vecsim.schedulers.base import Scheduler

KEY = "schedulers"
ENTRY_POINT_GROUP = "vecsim.schedulers"

BUILT_IN = {
    "local": "vecsim.schedulers.rules:Local",
    "nearest": "vecsim.schedulers.rules:Nearest",
    "cloud": "vecsim.schedulers.rules:Cloud",
    "random": "vecsim.schedulers.rules:Random",
    "round-robin": "vecsim.schedulers.rules:RoundRobin",
    "earliest-finish": "vecsim.schedulers.rules:EarliestFinish",
    "greedy": "vecsim.schedulers.greedy:Greedy",
    "priced": "vecsim.schedulers.greedy:Priced",
    "mcts": "vecsim.schedulers.mcts:Mcts",
    "mcts-plain": "vecsim.schedulers.mcts:MctsPlain",
    "mcts-paper": "vecsim.schedulers.mcts:MctsPaper",
    "q-learning": "vecsim.schedulers.q_learning:QLearning",
    "annealing": "vecsim.schedulers.annealing:Annealing",
    "exact": "vecsim.schedulers.exact:Exact",
    "dqn": "vecsim.schedulers.dqn:Dqn",
    "equal-shares": "vecsim.schedulers.shares:EqualShares",
    "load-shares": "vecsim.schedulers.shares:LoadShares",
    "ddpg": "vecsim.schedulers.ddpg:Ddpg",
}
"""Imported when asked for. A class is built as `Cls(rng)`, or as `Cls(rng, options)` if it has a
section `Options`; the first line of its docstring describes it."""


def build(method: Method, rng: np.random.Generator, foresight: bool = True) -> Scheduler:
    """A fresh scheduler for one run. Without `foresight`, a searcher plans each batch for its own sake."""
    if method.file is not None or method.name not in BUILT_IN:
        return _custom(method, rng)
    cls = pkgutil.resolve_name(BUILT_IN[method.name])
    options = method.parse_options(getattr(cls, "Options", Section), KEY)
    try:
        scheduler = cls(rng, options) if hasattr(cls, "Options") else cls(rng)
    except InputError as error:
        raise _located(error, method) from error
    if foresight and getattr(options, "foresight", False):
        from vecsim.schedulers.foresight import Foresight

        return Foresight(scheduler)
    return scheduler


def check_fit(scheduler: Scheduler, method: Method, settings: OffloadingSettings) -> None:
    """Refuse a built scheduler that cannot do its work in this scenario."""
    try:
        if hasattr(scheduler, "control") and not settings.radio.slices:
            raise InputError(
                "it controls slices of the band, and the scenario has none; "
                "add 'slices: {period: 1 s}' to radio"
            )
        if hasattr(scheduler, "check"):
            scheduler.check(settings)
    except InputError as error:
        raise _located(error, method) from error


def catalogue() -> dict[str, str]:
    """Every scheduler that can be named, with a line on it."""
    lines = {name: pkgutil.resolve_name(path).__doc__.splitlines()[0] for name, path in BUILT_IN.items()}
    return lines | {name: f"Installed: {entry.value}" for name, entry in _installed().items()}


def _custom(method: Method, rng: np.random.Generator) -> Scheduler:
    try:
        return custom.Guarded(custom.instance(_class(method), method.options, rng), method.label)
    except InputError as error:
        raise _located(error, method) from error


def _class(method: Method) -> Any:
    if method.file is not None:
        return user_files.class_in_file(method.file, method.name)
    if method.name in _installed():
        return custom.class_at(_installed()[method.name])
    raise InputError(f"unknown scheduler '{method.name}'; {suggest(method.name, [*BUILT_IN, *_installed()])}")


def _located(error: InputError, method: Method) -> SettingError:
    if isinstance(error, SettingError):
        return SettingError((KEY, method.label, *error.key), error.problem)
    return SettingError((KEY, method.label), str(error))


@cache
def _installed() -> dict[str, EntryPoint]:
    found = {entry.name.casefold(): entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
    return {name: entry for name, entry in found.items() if name not in BUILT_IN}
