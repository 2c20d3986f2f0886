"""Problems as views of the buffers that compiled code fills."""

import numpy as np

from vecsim.errors import RunError
from vecsim.model.arrays import Ints
from vecsim.model.problem import Problem, Refilled
from vecsim.world import posing
from vecsim.world.state import State

MAX_CELLS = 20_000_000
MAX_SIDE = 2**21 - 1  # what a shape's number has bits for
MAX_SHAPES = 4096


class Batches(dict[int, tuple[Problem, Ints]]):
    """By the number of a shape: a problem, and the array for its plan. Each is made once."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.pose = state.bind(posing.settle_and_pose if len(state.stations) else posing.pose)

    def __missing__(self, shape: int) -> tuple[Problem, Ints]:
        if shape < 0:
            self._grow()
            return self[self.pose()]
        if len(self) == MAX_SHAPES:
            self.clear()
        state = self.state
        tasks, options = state.batch_tasks, state.batch_options
        problem = Refilled(
            **dict(zip(posing.TASK_FLOATS, state.task_floats[:, :tasks], strict=True)),
            **dict(zip(posing.TASK_INTS, state.task_ints[:, :tasks], strict=True)),
            **dict(zip(posing.OPTION_INTS, state.option_ints[:, :options], strict=True)),
            **dict(
                zip(posing.CELLS, state.cells[:, : tasks * options].reshape(-1, tasks, options), strict=True)
            ),
            now=state.now,
            speed=state.option_floats[posing.SPEED, :options],
            lane_free=state.option_floats[posing.LANE_FREE, : state.batch_lanes],
        )
        self[shape] = problem, state.plan[:tasks]
        return self[shape]

    def _grow(self) -> None:
        state = self.state
        tasks, options = state.batch_tasks, state.batch_options
        if tasks * options > MAX_CELLS or max(tasks, options) > MAX_SIDE:
            raise RunError(
                f"a batch of {tasks:,} tasks by {options:,} options is past {MAX_CELLS:,} pairs: "
                "shorten decisions.interval, or lower decisions.reach"
            )
        self.clear()
        state.cells = np.zeros((len(posing.CELLS), max(2 * tasks * options, state.cells.shape[1])))
        tasks, options = max(2 * tasks, len(state.plan)), max(2 * options, len(state.lanes))
        state.order, state.plan, state.lanes = (np.zeros(size, np.int64) for size in (tasks, tasks, options))
        state.task_floats = np.zeros((len(posing.TASK_FLOATS), tasks))
        state.task_ints = np.zeros((len(posing.TASK_INTS), tasks), np.int64)
        state.option_floats = np.zeros((2, options))
        state.option_ints = np.zeros((len(posing.OPTION_INTS), options), np.int64)
