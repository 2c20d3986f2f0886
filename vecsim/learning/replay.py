"""The replay buffer: a ring of visited states, from which n-step transitions are put together."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vecsim.learning.weights import Weights


@dataclass(frozen=True)
class Batch:
    """Transitions, one a row. The target of a row is its reward + discount x the next state's value."""

    states: NDArray[Any]
    actions: NDArray[Any] | None  # None if `rewards` has a column for every action
    rewards: NDArray[Any]
    next_states: NDArray[Any] | None = None  # None if nothing follows
    discounts: NDArray[Any] | None = None  # 0 where the episode terminated
    next_masks: NDArray[np.bool_] | None = None  # the actions allowed in the next state

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """Rows drawn evenly, so that a large batch can serve as a fixed pool."""
        rows = rng.integers(len(self.states), size=size)
        columns: list[Any] = [getattr(self, field.name) for field in fields(self)]
        columns = [None if column is None else column[rows] for column in columns]
        return type(self)(*columns)

    def joined(self, other: Self) -> Self:
        """The rows of both, for learning from two pools at once."""
        pairs = ((getattr(self, field.name), getattr(other, field.name)) for field in fields(self))
        columns: list[Any] = [None if pair[0] is None else np.concatenate(pair) for pair in pairs]
        return type(self)(*columns)


class Replay:
    """The latest `capacity` states, each stored once, in the type that the first one had.

    With `frames` above 1 a state is a stack of that many frames, newest last, and an episode opens with its
    first frame repeated. Only the newest frame of each state is kept. Actions are numbers or vectors.
    """

    def __init__(self, capacity: int, discount: float, n_step: int = 1, frames: int = 1) -> None:
        self.capacity, self.discount, self.n_step, self.frames = capacity, discount, n_step, frames
        self.written = 0  # state k of all time is in slot k % capacity
        self._columns: dict[str, NDArray[Any]] = {}

    def __len__(self) -> int:
        return min(self.written, self.capacity)

    def begin(self, state: ArrayLike, mask: ArrayLike | None = None) -> None:
        """Open an episode. One that was still open counts as truncated."""
        self._append(state, mask, age=0, terminal=False)

    def add(
        self,
        action: ArrayLike,
        reward: float,
        state: ArrayLike,
        terminated: bool,
        mask: ArrayLike | None = None,
    ) -> None:
        """Record an action taken in the latest state, and the state that it led to."""
        slot = (self.written - 1) % self.capacity
        self._put(slot, action=action, reward=np.float32(reward), acted=True)
        self._append(state, mask, self._columns["age"][slot] + 1, terminated)

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        """Transitions drawn evenly, each of `n_step` steps or as many as its episode has."""
        columns, capacity = self._columns, self.capacity
        acted = columns["acted"]
        # Once the ring has wrapped, the oldest states have lost their earlier frames.
        oldest = 0 if self.written <= capacity else self.written - capacity + self.frames - 1
        first = rng.integers(oldest, self.written, size) % capacity
        while (ends := np.flatnonzero(~acted[first])).size:
            first[ends] = rng.integers(oldest, self.written, ends.size) % capacity

        ahead = (first[:, None] + np.arange(self.n_step)) % capacity
        taken = np.logical_and.accumulate(acted[ahead], axis=1)
        rewards = (columns["reward"][ahead] * taken) @ self.discount ** np.arange(self.n_step)
        steps = taken.sum(axis=1)
        last = (first + steps) % capacity
        return Batch(
            states=self._states(first),
            actions=columns["action"][first],
            rewards=rewards.astype(np.float32),
            next_states=self._states(last),
            discounts=np.where(columns["terminal"][last], 0, self.discount**steps).astype(np.float32),
            next_masks=columns["mask"][last] if "mask" in columns else None,
        )

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The contents, for a checkpoint."""
        columns = {prefix + name: column[: len(self)] for name, column in self._columns.items()}
        return columns | {f"{prefix}written": np.array(self.written)}

    def restore(self, saved: Weights, prefix: str) -> None:
        """Take back what `arrays` gave."""
        self.written, self._columns = int(saved.array(f"{prefix}written")), {}
        for name, values in saved.arrays.items():
            if name.startswith(prefix) and values.ndim:
                column = self._columns[name.removeprefix(prefix)] = self._empty(values[0])
                column[: len(values)] = values

    def _states(self, slots: NDArray[np.int64]) -> NDArray[Any]:
        if self.frames > 1:
            back = np.minimum(np.arange(self.frames)[::-1], self._columns["age"][slots, None])
            slots = (slots[:, None] - back) % self.capacity
        return self._columns["state"][slots]

    def _append(self, state: ArrayLike, mask: ArrayLike | None, age: int, terminal: bool) -> None:
        slot = self.written % self.capacity
        newest = np.asarray(state)[-1] if self.frames > 1 else state
        self._put(slot, state=newest, age=age, terminal=bool(terminal), acted=False)
        if mask is not None:
            self._put(slot, mask=np.asarray(mask, bool))
        self.written += 1

    def _put(self, slot: int, **values: Any) -> None:
        for name, value in values.items():
            if name not in self._columns:
                self._columns[name] = self._empty(np.asarray(value))
            self._columns[name][slot] = value

    def _empty(self, like: NDArray[Any]) -> NDArray[Any]:
        # Zeroed pages cost no memory until they are written, so a large capacity is free.
        return np.zeros((self.capacity, *like.shape), np.float32 if like.dtype.kind == "f" else like.dtype)
