"""The most valuable tasks first, each to the best place left."""

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT, Problem
from vecsim.scenario.settings import Section
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.choices import Batch, Choices
from vecsim.schedulers.compiled import kernel
from vecsim.schedulers.lanes import Queues, best_fit, empty_queues, put
from vecsim.schedulers.synthetic import sample_problem


class Greedy(Scheduler):
    """Tasks by falling value, each to its best option that keeps all chosen tasks on time."""

    def __init__(self, rng: np.random.Generator, options: Section | None = None) -> None:
        self.rng = rng

    def decide(self, problem: Problem) -> Ints:
        batch = Batch.of(problem)
        return batch.options(greedy_plan(batch)[0])

    def warm_up(self) -> None:
        self.decide(sample_problem())


class Priced(Greedy):
    """Greedy with foresight: it pays for lane time at prices learned from earlier tasks."""

    class Options(Section):
        foresight: bool = True


def greedy_plan(batch: Batch) -> tuple[Ints, bool]:
    """The plan, and whether every task got its best."""
    plan, by_value = np.empty(batch.tasks, np.int64), (-batch.best).argsort(kind="stable")
    return plan, _fill(batch.choices, batch.first, batch.best, empty_queues(batch), by_value, plan)


@kernel
def _fill(choices: Choices, first: Ints, best: Floats, queues: Queues, by_value: Ints, plan: Ints) -> bool:
    perfect = True
    for task in by_value:
        plan[task] = best_fit(choices, first, queues, task)
        value = 0.0 if plan[task] == REJECT else put(choices, queues, plan, plan[task])
        perfect &= value == best[task]
    return perfect
