"""The decision problem as a mixed-integer programme, solved by HiGHS."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from vecsim.errors import RunError
from vecsim.model.arrays import Ints
from vecsim.model.problem import REJECT, Problem
from vecsim.scenario.settings import Section
from vecsim.scenario.units import Period, Share
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.choices import Batch, Choices
from vecsim.schedulers.enumeration import proven_best
from vecsim.schedulers.greedy import greedy_plan
from vecsim.schedulers.synthetic import sample_problem

HIGHS_OPTIMAL, HIGHS_TIME_LIMIT = 0, 1


class Proof(NamedTuple):
    plan: Ints
    bound: float
    """No plan is worth more."""


class Exact(Scheduler):
    """The best plan for each batch, by the HiGHS solver, or the best found within a time limit."""

    class Options(Section):
        time_limit: Period = 10.0
        """For each batch. A run that meets it depends on the machine's speed."""
        gap: Share = 0.0
        """Stop once the plan is proven to be within this share of the best."""
        foresight: bool = True

    def __init__(self, rng: np.random.Generator, options: Options) -> None:
        self.options = options

    def decide(self, problem: Problem) -> Ints:
        return self.prove(problem).plan

    def warm_up(self) -> None:
        batch = Batch.of(sample_problem())
        proven_best(batch)
        batch.options(greedy_plan(batch)[0])

    def prove(self, problem: Problem) -> Proof:
        batch = Batch.of(problem)
        if (plan := proven_best(batch)) is not None:
            return Proof(batch.options(plan), _worth(batch.choices, plan))
        plan, bound = solve_programme(batch, self.options.time_limit, self.options.gap)
        # Short of time, HiGHS may have a poor plan or none.
        plan = max(plan, greedy_plan(batch)[0], key=lambda plan: _worth(batch.choices, plan))
        return Proof(batch.options(plan), bound)


def solve_programme(batch: Batch, time_limit_s: float, gap: float) -> Proof:
    """A plan of choices, and a bound.

    There is a binary x for each choice, and a finish time for each task on each lane that it could use.
    That is at least the lane's one before plus the chosen duration, and at least the chosen ready plus
    duration. It is at most D - sum (D - due) x, where D is the largest due on the lane so far.
    """
    choices = batch.choices
    count, task, lane = len(choices), choices["task"].astype(np.int64), choices["lane"].astype(np.int64)
    stops, stop = np.unique(lane * batch.tasks + task, return_inverse=True)  # by lane, then task
    unit_s, scale = (
        np.median(choices["duration"]) or 1.0,
        batch.scale / 1000,
    )  # HiGHS's tolerances are absolute
    ready, duration = choices["ready"] / unit_s, choices["duration"] / unit_s
    due = np.minimum(choices["due"] / unit_s, ready.max() + np.bincount(lane, duration)[lane])
    latest = np.zeros(len(stops))
    np.maximum.at(latest, stop, due)
    follows = np.flatnonzero(np.diff(stops // batch.tasks) == 0) + 1
    for index in follows:
        latest[index] = max(latest[index], latest[index - 1])

    x, each, size = np.arange(count), np.arange(len(stops)), len(stops)
    terms = [  # rows, columns, coefficients; every row has an upper limit
        (stop, x, duration), (each, count + each, -1.0), (follows, count + follows - 1, 1.0),
        (size + stop, x, ready + duration), (size + each, count + each, -1.0),
        (2 * size + stop, x, latest[stop] - due), (2 * size + each, count + each, 1.0),
        (3 * size + task, x, 1.0),
    ]  # fmt: skip
    rows, columns, coefficients = map(
        np.concatenate, zip(*(np.broadcast_arrays(*t) for t in terms), strict=True)
    )
    limits = np.concatenate([np.zeros(2 * size), latest, np.ones(batch.tasks)])
    with _output_silenced():
        result = milp(
            np.concatenate([-choices["value"] / scale, np.zeros(size)]),
            integrality=np.arange(count + size) < count,
            bounds=Bounds(0, np.concatenate([np.ones(count), latest])),
            constraints=LinearConstraint(
                coo_array((coefficients, (rows, columns)), (len(limits), count + size)), ub=limits
            ),
            options={"time_limit": time_limit_s, "mip_rel_gap": gap},
        )
    if result.status not in (HIGHS_OPTIMAL, HIGHS_TIME_LIMIT):
        raise RunError(f"HiGHS failed on a batch of {batch.tasks} tasks: {result.message}")
    chosen = np.empty(0, np.int64) if result.x is None else np.flatnonzero(result.x[:count] > 0.5)
    bound = np.inf if result.mip_dual_bound is None else -result.mip_dual_bound * scale
    return Proof(_on_time(batch, chosen), float(min(bound, batch.best.sum())))


@contextmanager
def _output_silenced() -> Iterator[None]:
    """HiGHS prints debugging lines past its own log settings, and they would land among the tables."""
    kept = os.dup(1)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def _on_time(batch: Batch, chosen: Ints) -> Ints:
    """The plan of these choices, less any that only the solver's tolerance let through."""
    plan, free = np.full(batch.tasks, REJECT), np.zeros(batch.lanes)
    for index, choice in zip(chosen, batch.choices[chosen], strict=True):
        finish = max(free[choice["lane"]], choice["ready"]) + choice["duration"]
        if finish <= choice["due"]:
            plan[choice["task"]], free[choice["lane"]] = index, finish
    return plan


def _worth(choices: Choices, plan: Ints) -> float:
    return float(choices["value"][plan[plan != REJECT]].sum())
