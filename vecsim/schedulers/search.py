"""What the searching schedulers share: the budget, prices before the search and polish after it."""

import copy
from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT, Problem
from vecsim.scenario.settings import Count, Section
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.choices import Batch
from vecsim.schedulers.compiled import Dice, new_dice
from vecsim.schedulers.enumeration import proven_best
from vecsim.schedulers.greedy import best_alone, greedy_plan
from vecsim.schedulers.moves import improve
from vecsim.schedulers.prices import Prices
from vecsim.schedulers.synthetic import sample_problem

MAX_BUDGET = 10_000_000
POLISH_SHARE = 0.6
POLISH_HEAT = (0.015, 0.001)
SHORTLIST_FROM = 1000


class SearchOptions(Section):
    budget: Annotated[Count, Field(le=MAX_BUDGET)] | None = None
    """Plan evaluations for each batch. Left out, it follows the batch's size."""
    prices: bool = True
    """Guide the search by the batch's dual prices."""
    polish: bool = True
    """Spend the last part of the budget on local search from the best plan."""
    foresight: bool = True
    """Charge for lane time at prices learned from earlier batches."""


class Searcher(Scheduler):
    """A scheduler that evaluates many plans and keeps the best."""

    Options: type[SearchOptions] = SearchOptions

    def __init__(self, rng: np.random.Generator, options: SearchOptions) -> None:
        self.rng = rng
        self.options = options

    @abstractmethod
    def explore(self, batch: Batch, prices: Prices, worths: Floats, dice: Dice) -> Ints:
        """The best plan of `len(worths)` evaluations. `worths` gets the worth that each found."""

    def decide(self, problem: Problem) -> Ints:
        if len(problem.deadline) == 1:
            return best_alone(problem)
        batch = Batch.of(problem)
        plan = proven_best(batch)
        return batch.options(self.search(batch)[0] if plan is None else plan)

    def warm_up(self) -> None:
        twin, batch = copy.copy(self), Batch.of(sample_problem())
        twin.rng, twin.options = np.random.default_rng(0), self.options.model_copy(update={"budget": 5})
        best_alone(sample_problem(tasks=1))
        proven_best(batch)
        greedy_plan(batch)
        batch.options(twin.search(batch)[0])

    def convergence(self, problem: Problem) -> tuple[Ints, Floats]:
        """Counts of evaluations, and the best worth after so many: the first, each gain, and the last."""
        best = np.maximum.accumulate(self.search(Batch.of(problem))[1])
        steps = np.union1d(np.flatnonzero(np.diff(best, prepend=-1)), [len(best) - 1])
        return steps + 1, best[steps]

    def search(self, batch: Batch) -> tuple[Ints, Floats]:
        """The best plan found, and the worth that each evaluation found."""
        if not len(batch.choices):
            return np.full(batch.tasks, REJECT), np.zeros(1)
        dice = new_dice(self.rng)
        prices = Prices.of(batch, price_rounds(batch)) if self.options.prices else Prices.none(batch)
        worths = np.zeros(self.options.budget or default_budget(batch))
        explored = len(worths) - int(POLISH_SHARE * len(worths)) if self.options.polish else len(worths)
        plan = self.explore(batch, prices, worths[:explored], dice)
        if explored < len(worths):
            # With few tasks, every way out of a local optimum loses a good part of one.
            heat = POLISH_HEAT[0] * min(max(80 / batch.tasks, 1), 6), POLISH_HEAT[1]
            improve(batch, prices, plan, heat, worths[explored:], dice)
        return plan, worths


def shortlist(batch: Batch, prices: Prices) -> Ints:
    """The choices worth a rollout's time: in a large batch, those that a lane ever took at the prices."""
    if len(batch.choices) >= SHORTLIST_FROM and prices.use.any():
        return np.flatnonzero(prices.use)
    return np.arange(len(batch.choices))


def unshortened(plan: Ints, kept: Ints) -> Ints:
    """A plan over a shortlist as a plan over all choices."""
    return np.where(plan == REJECT, REJECT, kept[plan])


def default_budget(batch: Batch) -> int:
    """An evaluation's cost grows with the choices and tasks, so a wider batch gets fewer."""
    effort = _effort(batch)
    effort = min(effort, effort**0.5)  # in a very large batch each move also costs more, as queues are long
    return max(int(effort * 6e6 / (len(batch.choices) + 40 * batch.tasks)), 30)


def price_rounds(batch: Batch) -> int:
    return min(max(int(_effort(batch) * 1.5e6 / (len(batch.choices) + 400)), 60), 300)


def _effort(batch: Batch) -> float:
    """A run has many small batches, and they are easy. From 60 tasks to 200 the effort is 1."""
    return min((batch.tasks / 60) ** 2, max(1, batch.tasks / 200))
