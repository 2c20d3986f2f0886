"""A check of a user's scheduler class, to run before an experiment does."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from vecsim.errors import RunError
from vecsim.model.control import Demand
from vecsim.model.problem import FORBIDDEN, Place, Problem
from vecsim.schedulers.custom import Guarded, give_rng, instance
from vecsim.schedulers.synthetic import random_problem


def check_scheduler(scheduler: Any, **options: Any) -> None:
    """Put a class, built with these options, or a copy of an object through ordinary and awkward batches.

    Raises `InputError` if it cannot be built. Raises `RunError`, naming the batch, if it fails, returns
    something that is no plan, takes a forbidden option, or decides otherwise under the same seed.
    """
    name = (scheduler if isinstance(scheduler, type) else type(scheduler)).__name__
    first, second = (Guarded(_fresh(scheduler, options), name) for _ in range(2))
    if hasattr(first, "control"):
        first.control(_demand())
        second.control(_demand())
    for step, (case, problem) in enumerate(_cases()):
        problem.now = 0.05 * step
        try:
            same = np.array_equal(first.decide(problem), second.decide(problem))
        except RunError as error:
            raise RunError(f"{error} (the batch: {case})") from error
        if not same:
            raise RunError(
                f"scheduler '{name}' decided differently under the same seed (the batch: {case}); "
                "draw random numbers from self.rng, and keep state in the object, not in its class"
            )


def _fresh(scheduler: Any, options: dict[str, Any]) -> Any:
    if isinstance(scheduler, type):
        return instance(scheduler, options, np.random.default_rng(0))
    duplicate = copy.deepcopy(scheduler)
    give_rng(duplicate, np.random.default_rng(0))
    return duplicate


def _demand() -> Demand:
    ones = np.ones((3, 2))
    return Demand(0.0, 1.0, 4 * ones, 0.3 * ones, 0 * ones, ones, 4 * ones, ones, 0.5 * ones)


def _cases() -> Iterator[tuple[str, Problem]]:
    rng = np.random.default_rng(0)

    def batch(tasks: int, servers: int) -> Problem:
        problem = random_problem(rng, tasks, servers)
        return replace(problem, nearest=np.zeros(tasks, np.int64), size=rng.uniform(1e6, 5e6, tasks))

    for tasks, servers in (5, 4), (1, 4), (3, 1), (30, 8):
        yield f"{tasks} tasks, {servers} servers", batch(tasks, servers)
    problem = batch(4, 3)
    problem.value[1] = FORBIDDEN
    yield "task 1 has no allowed option", problem
    problem = batch(4, 3)
    problem.value[:, problem.server == 0], problem.nearest[:] = FORBIDDEN, 1
    yield "server 0 is down, so its options are forbidden", problem
    yield "no task has a deadline, so each is inf", replace(batch(4, 3), deadline=np.full(4, np.inf))
    yield "every option is late", replace(batch(4, 3), deadline=np.full(4, 1e-6))
    problem = batch(2, 3)
    problem.place[problem.server == 1], problem.place[problem.server == 2] = Place.CLOUD, Place.LOCAL
    problem.own[:] = 2
    yield "an edge server, a cloud and the vehicle's own computer", problem
