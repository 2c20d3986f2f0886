"""Training the `dqn` scheduler on `vecsim/Offloading-v0`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import nn

from vecsim.envs.offloading import OffloadingEnv, shape_of
from vecsim.learning.dqn import Dqn
from vecsim.learning.mlp import Mlp
from vecsim.learning.networks import arrays_of, mlp, seeded
from vecsim.learning.replay import Replay
from vecsim.learning.weights import Weights
from vecsim.model.arrays import Floats
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.schedulers.dqn import INPUTS, OUTPUTS, Training, action_values
from vecsim.schedulers.observation import Observation, Shape

HIDDEN = 32


class ActionValues(nn.Module):
    """`action_values` on flat observations."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.prices = shape, mlp(INPUTS, HIDDEN, HIDDEN, OUTPUTS)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        _, computers, speeds = self.shape.split(observations)
        level, gains = action_values(self.prices, computers, speeds)
        return nn.functional.pad(gains.flatten(1), (1, 0)) + level[:, None]


class Learner(Dqn):
    """Acts through a NumPy copy of its network: on one state at a time, torch is several times slower."""

    def __init__(self, shape: Shape, training: Training) -> None:
        with seeded(training.seed):
            super().__init__(ActionValues(shape), training)
        self.shape, self.copied_at = shape, -1

    def values(self, states: NDArray[Any]) -> NDArray[np.float32]:
        """Less that of rejecting, which changes no choice."""
        if self.copied_at != self.updates:
            copy = Weights(Path(), arrays_of(self.network), {})
            self.prices, self.copied_at = Mlp.read(copy, INPUTS, OUTPUTS, "prices."), self.updates
        gains = action_values(self.prices, *self.shape.split(states)[1:])[1].reshape(len(states), -1)
        return np.hstack([np.zeros((len(states), 1), np.float32), gains])


class Episodes:
    """Each episode is one of these worlds."""

    def __init__(self, points: Sequence[OffloadingSettings]) -> None:
        self.shape = Shape(*np.max([shape_of(settings)[:2] for settings in points], axis=0).tolist())
        self.envs = [OffloadingEnv(settings, reward="planned", shape=self.shape) for settings in points]

    def reset(self, *, seed: int) -> tuple[Observation, dict[str, Any]]:
        self.env = self.envs[seed % len(self.envs)]
        self.waited_s, self.over = 0.0, False
        return self.env.reset(seed=seed)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        before_s, result = self.env.now, self.env.step(action)
        self.waited_s, self.over = self.env.now - before_s, result[2] or result[3]
        return result


class Centred(Replay):
    """Stores each reward less the luck of the step: what its wait and the task that it brings tend to earn.

    Those come whatever the agent does, so the best policy stays as it is, and the cost of one action
    no longer drowns in them. Luck is fitted to the episode so far, again and again, and at last to all of it.
    A running mean would not do: every reward raises it, and the steps that follow would take the blame.
    """

    def __init__(self, training: Training, episodes: Episodes) -> None:
        super().__init__(training.replay, training.discount, training.n_step)
        self.episodes = episodes

    def begin(self, *state: Any) -> None:  # type: ignore[override]
        super().begin(*state)
        self.rewards: list[float] = []
        self.events: list[tuple[float, ...]] = []

    def add(self, action: Any, reward: float, state: Any, *outcome: Any) -> None:  # type: ignore[override]
        deadline, size, importance, _ = self.episodes.shape.split(state)[0].tolist()
        self.rewards.append(reward)
        self.events.append((1.0, self.episodes.waited_s, deadline, size, importance, size * importance))
        steps = len(self.rewards)
        if steps == 1:
            self.worth = np.zeros(len(self.events[0]))
        super().add(action, reward - float(self.worth @ self.events[-1]), state, *outcome)
        if self.episodes.over or steps.bit_count() == 1:
            rewards, events = np.array(self.rewards), np.array(self.events)
            self.worth = _worth_of(events, rewards, self.n_step)
            back = np.arange(min(steps, self.capacity - 1))
            self._columns["reward"][(self.written - 2 - back) % self.capacity] = (
                rewards - events @ self.worth
            )[::-1][back]


def _worth_of(events: Floats, rewards: Floats, window: int) -> Floats:
    """Ridge regression of sums of rewards on sums of the events one step before. The first column is ones."""
    usual, mean = events[:, 1:].mean(axis=0), rewards.mean()
    slopes = np.zeros(len(usual))
    if len(rewards) > window:
        x = sliding_window_view(events[:-1, 1:] - usual, window, axis=0).sum(axis=-1)
        y = sliding_window_view(rewards[1:] - mean, window).sum(axis=-1)
        products = x.T @ x
        ridge = np.diag(products.diagonal() * len(usual) * window / len(y) + 1e-12)
        slopes = np.linalg.solve(products + ridge, x.T @ y)
    return np.append(mean - usual @ slopes, slopes)


def fit(
    points: Sequence[OffloadingSettings],
    training: Training,
    checkpoint: Path,
    progress: Callable[[float], None],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The weights, and the learning curve."""
    episodes = Episodes(points)
    dqn = Learner(episodes.shape, training)
    dqn.replay = Centred(training, episodes)
    dqn.train(episodes, watch=lambda: progress(dqn.share_done), checkpoint=checkpoint)
    return arrays_of(dqn.network), dqn.curve
