"""Training the `dqn` scheduler on `vecsim/Offloading-v0`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from vecsim.envs.offloading import OffloadingEnv, shape_of
from vecsim.learning.dqn import Dqn
from vecsim.learning.networks import arrays_of, mlp, seeded
from vecsim.learning.replay import Replay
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


class Episodes:
    """Each episode is one of these worlds."""

    def __init__(self, points: Sequence[OffloadingSettings]) -> None:
        self.shape = Shape(*np.max([shape_of(settings)[:2] for settings in points], axis=0).tolist())
        self.envs = [OffloadingEnv(settings, reward="planned", shape=self.shape) for settings in points]

    def reset(self, *, seed: int) -> tuple[Observation, dict[str, Any]]:
        self.env = self.envs[seed % len(self.envs)]
        self.earned = self.expected = 0.0
        return self.env.reset(seed=seed)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        before_s, result = self.env.now, self.env.step(action)
        self.earned += result[1]
        self.expected = self.earned * (1 - before_s / self.env.now) if self.env.now else 0.0
        return result


class Centred(Replay):
    """Stores each reward less what the step's time has earned on average in its episode.

    Time passes whatever the agent does, so the best policy stays as it is. But values no longer
    carry the luck of the episode's servers and arrivals, which would drown the cost of one action.
    """

    def __init__(self, training: Training, episodes: Episodes) -> None:
        super().__init__(training.replay, training.discount, training.n_step)
        self.episodes = episodes

    def add(self, action: Any, reward: float, *outcome: Any) -> None:  # type: ignore[override]
        super().add(action, reward - self.episodes.expected, *outcome)


def fit(
    points: Sequence[OffloadingSettings],
    training: Training,
    checkpoint: Path,
    progress: Callable[[float], None],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The weights, and the learning curve."""
    episodes = Episodes(points)
    with seeded(training.seed):
        dqn = Dqn(ActionValues(episodes.shape), training)
    dqn.replay = Centred(training, episodes)
    dqn.train(episodes, watch=lambda: progress(dqn.share_done), checkpoint=checkpoint)
    return arrays_of(dqn.network), dqn.curve
