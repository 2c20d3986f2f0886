"""Training the `ddpg` controller: whole runs with noisy actions, and updates after each."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vecsim.errors import SettingError
from vecsim.learning.ddpg import Ddpg
from vecsim.learning.networks import arrays_of
from vecsim.model.control import Demand
from vecsim.model.streams import Streams
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.ddpg import FEATURES, Cells, Training, allocation
from vecsim.world.world import World


def fit(
    points: Sequence[OffloadingSettings],
    training: Training,
    placer: Callable[[np.random.Generator], Scheduler],
    progress: Callable[[float], None],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The actor's weights, and the learning curve."""
    types = len(points[0].tasks)
    ddpg = Ddpg(FEATURES * types, 2 * types, training)
    curve: dict[str, list[float]] = {"step": [], "reward": [], "loss": []}
    steps, rewarded = 0, None
    while steps < training.steps:
        streams = Streams(int(ddpg.rng.integers(1 << 32, 1 << 62)))
        world = World(points[streams.seed % len(points)], streams)
        states, actions, tasks, utility = _episode(world, placer(streams("scheduler")), ddpg, training.noise)
        rewarded = rewarded or Reward(tasks, utility)
        rewards = rewarded(tasks, utility)
        for cell in range(states.shape[1]):
            ddpg.replay.begin(states[0, cell])
            for period in range(1, len(states)):
                ddpg.replay.add(actions[period - 1, cell], rewards[period, cell], states[period, cell], False)
        steps += (played := rewards[1:].size)
        pace = max(1 - steps / training.steps, 0.05)
        loss = ddpg.learn(math.ceil(played / training.update_every), pace)
        for column, value in zip(
            curve.values(), (steps, utility.sum() / max(tasks.sum(), 1), loss), strict=True
        ):
            column.append(float(value))
        progress(min(steps / training.steps, 1.0))
    return arrays_of(ddpg.actor), curve


class Reward:
    """A cell's utility in a period, less what its tasks would have earned on average in the first episode.

    No action changes which tasks come, so the best policy stays as it is, and most of the noise goes.
    """

    def __init__(self, tasks: np.ndarray, utility: np.ndarray) -> None:
        self.usual, self.spread = utility.sum(axis=(0, 1)) / np.maximum(tasks.sum(axis=(0, 1)), 1), 1.0
        self.spread = float(self(tasks, utility).std()) or 1.0

    def __call__(self, tasks: np.ndarray, utility: np.ndarray) -> np.ndarray:
        return (utility - self.usual * tasks).sum(axis=2) / self.spread


def _episode(world: World, placer: Scheduler, ddpg: Ddpg, noise: float) -> list[np.ndarray]:
    """Each [periods, cells, ...]: the state at a period's end, the action then, and its tasks and utility."""
    cells, periods = Cells(), []
    while (decision := world.next_decision()) is not None:
        if isinstance(decision, Demand):
            states = cells.states(decision)
            actions = ddpg.act(states, noise)
            world.allocate(allocation(actions))
            periods.append((states, actions, decision.tasks, decision.utility))
        else:
            world.commit(placer.decide(decision))
    if len(periods) < 2:
        raise SettingError("radio.slices.period", "a run must have at least two periods to learn from")
    return [np.array(column) for column in zip(*periods, strict=True)]
