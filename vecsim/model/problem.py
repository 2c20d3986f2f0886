"""The decision problem: n tasks by O options, an option being a lane and a speed."""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from vecsim.model.arrays import Floats, Ints

REJECT = -1
FORBIDDEN = -np.inf
SLACK_S = 1e-9
"""A result this much past its deadline is on time, so that rounding never decides an outcome."""


class Place(IntEnum):
    """What kind of computer an option is on."""

    LOCAL = 0
    EDGE = 1
    CLOUD = 2
    NEIGHBOUR = 3


@dataclass(slots=True)
class Problem:
    """One batch of tasks to place. Times are seconds from `now`.

    A plan gives each task an option or `REJECT`. A lane runs its tasks in deadline order, ties by
    index, each from max(lane free, ready) for its duration; a task is on time if its result is back
    by its deadline. A plan's worth is the sum of `value` over the tasks on time.
    """

    deadline: Floats  # [n] inf for none
    lane_free: Floats  # [L] when each lane has done its earlier work
    lane: Ints  # [O]
    ready: Floats  # [n, O] when the task's data is at the lane
    duration: Floats  # [n, O]
    back: Floats  # [n, O] the result's way to the vehicle
    value: Floats  # [n, O] under the scenario's guidance; FORBIDDEN where not allowed
    energy: Floats  # [n, O] joules
    server: Ints  # [O] the computer's number, the same all through a run
    server_lanes: Ints  # [O] how many lanes it has; only its n earliest are options
    speed: Floats  # [O] a fraction of its frequency
    place: Ints  # [O] a `Place`; a vehicle's computer is LOCAL if the vehicle has a task in the batch
    own: Ints  # [n] the number of the task's own vehicle's computer, or -1
    nearest: Ints  # [n] the number of the nearest working edge server, or -1
    size: Floats  # [n] bits to upload
    importance: Floats  # [n]
    now: float = 0.0

    @classmethod
    def bare(
        cls,
        deadline: Floats,
        lane_free: Floats,
        lane: Ints,
        ready: Floats,
        duration: Floats,
        back: Floats,
        value: Floats,
    ) -> "Problem":
        """A problem as a file gives it: each lane is an edge server, whose quickest option is full speed."""
        total = np.where(value > FORBIDDEN, duration, 0.0).sum(axis=0)
        allowed = (value > FORBIDDEN).sum(axis=0)
        mean = np.where(total > 0, total / np.maximum(allowed, 1), np.inf)
        quickest = np.full(len(lane_free), np.inf)
        np.minimum.at(quickest, lane, mean)
        speed = np.divide(quickest[lane], mean, out=np.ones(len(lane)), where=np.isfinite(mean))
        nobody = np.full(len(deadline), -1)
        return cls(
            deadline, lane_free, lane, ready, duration, back, value,
            energy=np.zeros_like(value), server=lane, server_lanes=np.ones_like(lane), speed=speed,
            place=np.full_like(lane, Place.EDGE), own=nobody, nearest=nobody,
            size=np.zeros(len(deadline)), importance=np.ones(len(deadline)),
        )  # fmt: skip

    @property
    def allowed(self) -> np.ndarray:
        """[n, O] whether a task may take an option. One that is merely late is allowed."""
        return self.value > FORBIDDEN

    @property
    def latency(self) -> Floats:
        """[n, O] when the result would be back if the task were the only one in the batch."""
        return np.maximum(self.lane_free[self.lane], self.ready) + self.duration + self.back

    def finish_times(self, plan: Ints) -> Floats:
        """[n] when each task's computing ends under a plan; NaN for a rejected one."""
        free = self.lane_free.copy()
        finish = np.full(len(plan), np.nan)
        for task in np.argsort(self.deadline, kind="stable"):
            if (option := plan[task]) != REJECT:
                lane = self.lane[option]
                free[lane] = max(free[lane], self.ready[task, option]) + self.duration[task, option]
                finish[task] = free[lane]
        return finish

    def worth(self, plan: Ints) -> float:
        """The sum of the values of the tasks that a plan gets done on time."""
        plan = np.asarray(plan)
        tasks = np.flatnonzero(plan != REJECT)
        options = plan[tasks]
        on_time = self.finish_times(plan)[tasks] + self.back[tasks, options] <= self.deadline[tasks] + SLACK_S
        return float(self.value[tasks, options][on_time].sum())

    def copy(self) -> "Problem":
        """A problem with arrays of its own. The world reuses those of the one that it poses."""
        arrays = {f.name: getattr(self, f.name).copy() for f in fields(self) if f.name != "now"}
        return Problem(**arrays, now=self.now)


class Refilled(Problem):
    """A problem that the world poses again and again, with new numbers in the same arrays."""

    __slots__ = ()
