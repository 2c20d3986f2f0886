"""The paper's Algorithm 1, with a network (`dgql-paper`) or a table (`gql`).

Real transitions fill pool D1. Every K episodes the GAN and the R-RU learn from D1 and add to pool D2.
Each update draws from both.
"""

from typing import Any

import numpy as np
import torch
from torch import nn

from vecsim.forecast.encoding import Singles
from vecsim.forecast.fitted import Fitted, Progress, sample_table
from vecsim.forecast.gan import Gan
from vecsim.forecast.options import PaperOptions, TableOptions
from vecsim.forecast.paper import nearest_level, scaled, table_rows, windows
from vecsim.forecast.task import Task
from vecsim.learning.dqn import Dqn
from vecsim.learning.networks import arrays_of, mlp, seeded
from vecsim.learning.replay import Batch
from vecsim.learning.settings import DqnSettings
from vecsim.model.arrays import Floats
from vecsim.model.streams import Streams

BATCH, HIDDEN = 32, 64
GAN_UPDATES, GAN_SAMPLES = 50, 2000  # in each round; D2 keeps the last round's


class Readings:
    """An episode walks through the training part from a random start, stepping over gaps."""

    def __init__(self, task: Task, options: PaperOptions, span: Floats) -> None:
        readings, origins = scaled(task.series.values, span), task.training(1)
        self.states, self.truth = windows(readings, origins, options.window), readings[origins + 1]
        self.actions, self.length = np.linspace(-1, 1, options.levels), options.episode_steps
        self.row = self.left = 0

    def reset(self, *, seed: int) -> tuple[Floats, dict[str, Any]]:
        self.row, self.left = seed % len(self.truth), self.length
        return self.states[self.row], {}

    def step(self, action: int) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        reward = -abs(self.actions[action] - self.truth[self.row])
        self.row, self.left = (self.row + 1) % len(self.truth), self.left - 1
        return self.states[self.row], reward, False, not self.left, {}


class QTable(nn.Module):
    def __init__(self, window: int, levels: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(levels**window, levels), requires_grad=False)
        self.tried = nn.Parameter(torch.zeros_like(self.table, dtype=torch.bool), requires_grad=False)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.table[table_rows(states.numpy(), self.table.shape[1])]


class TableLearner(Dqn):
    """The DQN's loop and pools, with the update of Q-learning in place of a gradient step."""

    network: QTable

    def update(self, batch: Batch) -> float:
        assert batch.next_states is not None
        table = self.network.table.numpy()
        cells = table_rows(batch.states, table.shape[1]), batch.actions
        following = table[table_rows(batch.next_states, table.shape[1])].max(axis=1)
        errors = batch.rewards + self.settings.discount * following - table[cells]
        table[cells] += self.settings.learning_rate * errors
        self.network.tried.numpy()[cells] = True
        return float(np.abs(errors).mean())


class Pools:
    """D1 is the learner's replay buffer. D2 holds rows of (s, a, s', r)."""

    def __init__(self, learner: Dqn, options: PaperOptions) -> None:
        self.learner, self.options = learner, options
        self.gan: Gan | None = None
        self.real = self.generated = np.empty((0, 2 * options.window + 2), np.float32)

    def generate(self) -> None:
        batch: Any = self.learner.replay.sample(GAN_SAMPLES, self.learner.rng)
        actions = np.linspace(-1, 1, self.options.levels, dtype=np.float32)[batch.actions]
        self.real = np.column_stack([batch.states, actions, batch.next_states, batch.rewards])
        self.gan = self.gan or Gan(self.real, self.options.window + 1, self.options.rru)
        self.gan.train(self.real, GAN_UPDATES)
        self.generated = self.gan.generate(GAN_SAMPLES)

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        count = round(size * self.options.generated) if len(self.generated) else 0
        real = self.learner.replay.sample(size - count, rng)
        if not count:
            return real
        rows, window = self.generated[rng.integers(len(self.generated), size=count)], self.options.window
        made = Batch(
            states=rows[:, :window],
            actions=nearest_level(rows[:, window], self.options.levels),
            rewards=np.minimum(rows[:, -1], 0),
            next_states=rows[:, window + 1 : -1],
            discounts=np.full(count, self.options.discount, np.float32),
        )
        return real.joined(made)

    def changes(self, rows: Singles) -> tuple[Singles, Singles]:
        last = self.options.window - 1
        return rows[:, last] - rows[:, max(last - 1, 0)], rows[:, -2] - rows[:, last]


def fit(task: Task, options: PaperOptions, streams: Streams, progress: Progress) -> Fitted:
    training = task.series.values[: task.training_end]
    span = np.array([np.nanmin(training), np.nanmax(training)])
    steps, tabular = options.episodes * options.episode_steps, isinstance(options, TableOptions)
    settings = DqnSettings(
        steps=steps,
        seed=int(streams("episodes").integers(2**32)),
        device="cpu",
        discount=options.discount,
        learning_rate=options.learning_rate,
        final_learning_rate=options.learning_rate / 20,
        reward_scale=5,
        batch=BATCH,
        target_every=100,
        warm_up=options.episode_steps,
        final_epsilon=0.01,
        exploring=0.3,
    )
    with seeded(settings.seed):
        if tabular:
            learner: Dqn = TableLearner(QTable(options.window, options.levels), settings)
        else:
            learner = Dqn(mlp(options.window, HIDDEN, HIDDEN, options.levels), settings)
        pools = Pools(learner, options)

        def after_episode() -> None:
            if options.generated and len(learner.curve["step"]) % options.gan_every == 0:
                pools.generate()
            progress(learner.share_done)

        learner.train(Readings(task, options, span), sample=pools.sample, watch=after_episode)

    unit = np.ptp(span) / 2
    rewards = np.array(learner.curve["reward"]) * unit
    tables: dict[str, Any] = {"episodes": {"episode": np.arange(len(rewards)) + 1, "reward": rewards}}
    if len(pools.generated):
        tables["samples"] = sample_table(
            *(pools.changes(pool * unit) for pool in (pools.real, pools.generated))
        )
    return Fitted(
        arrays_of(learner.network) | {"span": span},
        look_back=options.window - 1,
        facts={"window": options.window, "levels": options.levels},
        tables=tables,
    )
