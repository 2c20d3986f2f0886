"""Slots for live tasks. A slot is used again once its task is recorded, so memory follows live tasks only."""

from typing import Any

import numpy as np

from vecsim.model.arrays import Ints
from vecsim.world.state import CLOSED, FREE, NODE, POST, TASK, State

_BYTES = np.dtype((np.void, TASK.itemsize))  # NumPy moves these whole, and records field by field


class Slots:
    def __init__(self, state: State) -> None:
        self.state = state
        self.field: dict[str, Any] = {}
        """Each field of the tasks as a memoryview by slot, since a NumPy record is slow in Python."""
        self._free: Ints = np.empty(0, np.int64)

    def fill(self, tasks: np.ndarray) -> Ints:
        """Put these records into free slots."""
        if len(tasks) > len(self._free):
            self._grow(len(tasks) - len(self._free))
        slots, self._free = self._free[: len(tasks)], self._free[len(tasks) :]
        self.state.tasks.view(_BYTES)[slots] = tasks.view(_BYTES)
        return slots

    def empty(self) -> np.ndarray:
        """Take out the records of the tasks that are closed."""
        status = self.state.tasks["status"]
        closed = np.flatnonzero(status == CLOSED)
        tasks = self.state.tasks.view(_BYTES).take(closed).view(TASK)
        status[closed] = FREE
        self._free = np.flatnonzero(status == FREE)
        return tasks

    def _grow(self, more: int) -> None:
        state, old = self.state, len(self.state.tasks)
        size = old + max(more + 16, old // 4)
        for name in ("tasks", "batch"):
            before = getattr(state, name)
            after = np.zeros(size, before.dtype)
            after[:old] = before
            setattr(state, name, after)
        if len(state.stations):
            state.nodes = np.concatenate([state.nodes, np.zeros(2 * (size - old), NODE)], dtype=NODE)
            state.branches = np.concatenate([state.branches, np.zeros(4 * (size - old), np.int64)])
        state.posts = np.concatenate([state.posts, np.zeros(4 * (size - old), POST)], dtype=POST)
        self._free = np.concatenate([self._free, np.arange(old, size)])
        self.field.update({name: state.tasks[name].data for name in TASK.names or ()})
