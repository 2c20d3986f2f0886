"""A policy trained on `vecsim/Offloading-v0`, as a scheduler."""

import operator
from collections.abc import Callable
from typing import Any

from vecsim.errors import InputError
from vecsim.model.arrays import Ints
from vecsim.model.problem import Problem
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.observation import Mask, Observation, Observer, Shape


class Policy(Scheduler):
    """Asks `act(observation, mask)` for each task's action. `shape` is that of the environment."""

    def __init__(self, act: Callable[[Observation, Mask], Any], shape: Shape | tuple[int, int]) -> None:
        self.act, self.observer = act, Observer(as_shape(shape))

    def decide(self, problem: Problem) -> Ints:
        observer = self.observer
        observer.begin(problem)
        while observer.left:
            observer.take(as_action(self.act(*observer.observe()), observer.shape.actions))
        return observer.plan


def as_shape(given: Any) -> Shape:
    try:
        shape = Shape(operator.index(given[0]), operator.index(given[1]), *given[2:])
    except (TypeError, LookupError):
        shape = Shape(0, 0)
    if min(shape.computers, shape.speeds) < 1:
        raise InputError(f"a shape is two whole numbers from 1, the computers and the speeds, not {given!r}")
    return shape


def as_action(given: Any, actions: int) -> int:
    try:
        action = operator.index(given)
    except TypeError:
        action = -1
    if not 0 <= action < actions:
        raise InputError(f"an action is a whole number from 0 to {actions - 1}, not {given!r}")
    return action
