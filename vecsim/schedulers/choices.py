"""A problem as the searchers see it: a flat list of the choices that could earn something.

Tasks are renumbered in deadline order, which is the order in which lanes run them, and each lane's
clock starts when it is free. Searchers hold only plans in which every chosen task is on time; some
best plan is of that kind. Inside the search, a plan gives each task a choice's index or `REJECT`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT, SLACK_S, Problem
from vecsim.schedulers.compiled import inner, kernel

CHOICE = np.dtype(
    [
        ("ready", "f8"),
        ("duration", "f8"),
        ("due", "f8"),  # the latest finish that is on time
        ("value", "f8"),
        ("task", "u4"),
        ("lane", "u4"),
        ("option", "u4"),
        ("row", "u4"),  # of the price table: what the lane's time is worth after this task
    ]
)
Choices = NDArray[Any]
LEAST_VALUE = 1e-12
"""A task that earns nothing is still run, if that costs nothing."""


class Batch(NamedTuple):
    choices: Choices  # by task, then by lane
    first: Ints  # [n + 1] task i has the choices first[i] to first[i + 1]
    best: Floats  # [n] each task's highest value
    order: Ints  # [n] each task's index in the problem
    lanes: int

    @classmethod
    def of(cls, problem: Problem) -> "Batch":
        order = problem.deadline.argsort(kind="stable")
        choices = np.empty(problem.value.size, CHOICE)
        first, best = np.empty(len(order) + 1, np.int64), np.empty(len(order))
        count = _list_choices(
            problem.deadline, problem.lane_free, problem.lane, problem.ready, problem.duration, problem.back,
            problem.value, order, problem.lane.argsort(kind="stable"), choices, first, best,
        )  # fmt: skip
        return cls(choices[:count], first, best, order, len(problem.lane_free))

    @property
    def tasks(self) -> int:
        return len(self.order)

    @property
    def scale(self) -> float:
        """What a task is typically worth."""
        return float(self.best.sum() / max(np.count_nonzero(self.best), 1))

    @property
    def horizon(self) -> Floats:
        """[lanes] the time after which no deadline can be missed on each lane."""
        horizon = np.empty(self.lanes)
        _horizon(self.choices, np.zeros(self.lanes), horizon)
        return horizon

    def only(self, kept: Ints) -> "Batch":
        """The same tasks with some of the choices."""
        return self._replace(choices=self.choices.take(kept), first=kept.searchsorted(self.first))

    def options(self, plan: Ints) -> Ints:
        """A plan of choices as the problem's plan of options."""
        options = np.empty_like(plan)
        _to_options(self.choices, self.order, plan, options)
        return options


@inner
def finish_after(choice: Any, free: float) -> float:
    return max(free, choice.ready) + choice.duration


@inner
def ends_group(choices: Choices, index: int, stop: int) -> bool:
    """Whether this is a task's last choice on its lane. `stop` is where the task's choices end."""
    return index + 1 == stop or choices[index + 1].lane != choices[index].lane


@inner
def _beats(one: Any, other: Any) -> bool:
    """Whether one choice is at least as good as another in every way."""
    sooner = (one.ready <= other.ready) & (one.duration <= other.duration)
    return sooner & (one.lane == other.lane) & (one.due >= other.due) & (one.value >= other.value)


@kernel
def _list_choices(
    deadline: Floats, lane_free: Floats, lane: Ints, ready: Floats, duration: Floats, back: Floats,
    value: Floats, order: Ints, by_lane: Ints, choices: Choices, first: Ints, best: Floats,
) -> int:  # fmt: skip
    count = first[0] = 0
    for task in range(len(order)):
        i = order[task]
        best[task] = 0.0
        for o in by_lane:
            if not value[i, o] >= 0:
                continue
            new, free = choices[count], lane_free[lane[o]]
            new.ready, new.duration = max(ready[i, o] - free, 0.0), duration[i, o]
            # Half the slack, so that rounding never makes a task late that the search holds on time.
            new.due = deadline[i] - back[i, o] - free + SLACK_S / 2
            new.value = max(value[i, o], LEAST_VALUE)
            new.task, new.lane, new.option, new.row = task, lane[o], o, 0
            if new.ready + new.duration > new.due or (
                count > first[task] and _beats(choices[count - 1], new)
            ):
                continue
            best[task] = max(best[task], new.value)
            while count > first[task] and _beats(new, choices[count - 1]):
                count -= 1
            choices[count] = new
            count += 1
        first[task + 1] = count
    return count


@kernel
def _to_options(choices: Choices, order: Ints, plan: Ints, options: Ints) -> None:
    for task in range(len(plan)):
        options[order[task]] = REJECT if plan[task] == REJECT else np.int64(choices[plan[task]].option)


@kernel
def _horizon(choices: Choices, slowest: Floats, horizon: Floats) -> None:
    for lane in range(len(horizon)):
        horizon[lane] = SLACK_S
    for index in range(len(choices)):
        choice = choices[index]
        slowest[choice.lane] = finish_after(choice, slowest[choice.lane])
        if slowest[choice.lane] > choice.due:
            horizon[choice.lane] = max(horizon[choice.lane], choice.due)
