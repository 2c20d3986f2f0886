"""The most valuable tasks first, each to the best place left."""

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT, SLACK_S, Problem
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
        if len(problem.deadline) == 1:
            return best_alone(problem)
        batch = Batch.of(problem)
        return batch.options(greedy_plan(batch)[0])

    def warm_up(self) -> None:
        self.decide(sample_problem())
        best_alone(sample_problem(tasks=1))


class Priced(Greedy):
    """Greedy with foresight: it pays for lane time at prices learned from earlier tasks."""

    class Options(Section):
        foresight: bool = True


def best_alone(p: Problem) -> Ints:
    """The best plan for one task. Most batches of most runs have no more, and a `Batch` costs far more."""
    plan = np.empty(1, np.int64)
    plan[0] = _best_option(p.deadline, p.lane_free, p.lane, p.ready, p.duration, p.back, p.value)
    return plan


@kernel
def _best_option(
    deadline: Floats, lane_free: Floats, lane: Ints, ready: Floats, duration: Floats, back: Floats,
    value: Floats,
) -> int:  # fmt: skip
    found, best = REJECT, (1.0, 0, 0.0)
    for o in range(len(lane)):
        result_s = max(lane_free[lane[o]], ready[0, o]) + duration[0, o] + back[0, o]
        rank = (-value[0, o], lane[o], duration[0, o])  # ties fall as they do in a `Batch`
        if value[0, o] >= 0 and result_s <= deadline[0] + SLACK_S / 2 and rank < best:
            found, best = o, rank
    return found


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
