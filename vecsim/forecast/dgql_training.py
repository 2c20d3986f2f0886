"""Fitting `dgql` and `dqn`.

A forecast does not change what comes next, so the discount is 0, and one reading gives the reward of every
action. Pool D1 is then simply the training part, and as it never changes, the GAN is trained once.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from vecsim.forecast.dgql import Ensemble, action_values
from vecsim.forecast.encoding import Encoder, Examples, Singles
from vecsim.forecast.features import LAST_CHANGE
from vecsim.forecast.fitted import UNSAVED, Fitted, Progress, sample_table
from vecsim.forecast.gan import Gan
from vecsim.forecast.options import DgqlOptions, DqnOptions
from vecsim.forecast.task import Task
from vecsim.learning.dqn import Dqn
from vecsim.learning.networks import arrays_of, mlp, seeded
from vecsim.learning.replay import Batch
from vecsim.learning.settings import DqnSettings
from vecsim.learning.weights import Weights
from vecsim.model.streams import Streams

Arrays = dict[str, NDArray[Any]]
SHARES = (0.1, 0.3)
GAN_UPDATES = 500
BATCH, FEWEST_UPDATES, CHECKS = 256, 300, 10
# Errors are in mean absolute changes. Scaled so, Huber's loss is the absolute error above 0.1 of one.
REWARD_SCALE = 10.0


@dataclass(frozen=True)
class Recipe:
    weight_decay: float
    dropout: float
    generated: float = 0.0


RECIPES = (Recipe(0.3, 0.0), Recipe(1.5, 0.0), Recipe(1.5, 0.1), Recipe(6.0, 0.1))


class QNetwork(nn.Module):
    """Starts near persistence. Dropout spares the linear path, which needs every lag in its place."""

    def __init__(self, width: int, hidden: int, actions: Singles, dropout: float) -> None:
        super().__init__()
        self.actions, self.dropout = torch.from_numpy(actions), nn.Dropout(dropout)
        self.head, self.shortcut = mlp(width, hidden, hidden, 2), nn.Linear(width, 1, bias=False)
        weight, bias = self.head[-1].parameters()
        with torch.no_grad():
            self.shortcut.weight.zero_()
            weight.mul_(0.1)
            bias.copy_(torch.tensor([0, 0.35]))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        head = self.head(self.dropout(states))
        return REWARD_SCALE * action_values(head, self.shortcut(states), self.actions)


@dataclass(frozen=True)
class Member:
    """A trained network, and its error on each validation example."""

    recipe: Recipe
    arrays: Arrays
    errors: Singles


class Trainer:
    def __init__(self, task: Task, options: DqnOptions, streams: Streams) -> None:
        self.options, self.streams = options, streams
        self.encoder = Encoder.fit(task)
        self.real, self.validation = self.encoder.parts(task)
        self.generated: Examples | None = None
        reach = np.arcsinh(2 * max(1.5 * np.abs(self.real.changes).max(), 1))
        half = options.levels // 2  # so that "no change" is always an action
        self.actions = (np.sinh(np.arange(-half, half + 1) * reach / half) / 2).astype(np.float32)

    def fill_second_pool(self, rectified: bool) -> None:
        samples = np.column_stack([self.real.states, self.real.changes])
        with seeded(int(self.streams("gan").integers(2**32))):
            gan = Gan(samples, 1, rectified)
            gan.train(samples, GAN_UPDATES)
            made = gan.generate(max(len(samples), 10_000))
        self.generated = Examples(made[:, :-1], made[:, -1])

    def train(self, recipe: Recipe, index: int) -> Member:
        """Networks of one index start alike, so that recipes are compared on equal terms."""
        updates = max(FEWEST_UPDATES, self.options.epochs * len(self.real) // BATCH)
        settings = DqnSettings(
            steps=updates,
            seed=int(self.streams("network", str(index)).integers(2**32)),
            device="cpu",
            discount=0,
            reward_scale=REWARD_SCALE,
            learning_rate=3e-3,
            final_learning_rate=0,
            weight_decay=recipe.weight_decay,
            batch=BATCH,
        )

        def sample(size: int, rng: np.random.Generator) -> Batch:
            made = round(size * recipe.generated)
            batch = self._draw(self.real, size - made, rng)
            return batch.joined(self._draw(self.generated, made, rng)) if made and self.generated else batch

        with seeded(settings.seed):
            network = QNetwork(self.encoder.width, self.options.hidden, self.actions, recipe.dropout)
            learner, checked = Dqn(network, settings), []
            for until in np.linspace(0, updates, CHECKS + 1):
                learner.train(None, sample=sample, until=round(until))
                saved = Weights(UNSAVED, arrays_of(network, "0.") | {"actions": self.actions}, {})
                changes = Ensemble(saved, self.encoder.width, 1).changes(self.validation.states)
                checked.append(Member(recipe, arrays_of(network), np.abs(changes - self.validation.changes)))
        return min(checked, key=lambda member: member.errors.mean())

    def _draw(self, pool: Examples, size: int, rng: np.random.Generator) -> Batch:
        # Rewards are worked out for the batch alone: stored, they would be the largest array of all.
        rows = rng.integers(len(pool), size=size)
        return Batch(pool.states[rows], None, -np.abs(self.actions - pool.changes[rows, None]))


def fit_dqn(task: Task, options: DqnOptions, streams: Streams, progress: Progress) -> Fitted:
    return fit(task, DgqlOptions(**dict(options), generated=0.0), streams, progress)


def fit(task: Task, options: DgqlOptions, streams: Streams, progress: Progress) -> Fitted:
    trainer, forced = Trainer(task, options, streams), options.generated
    shares = SHARES if forced is None else ()
    fixed = {key: value for key, value in options if key in vars(RECIPES[0]) and value is not None}
    recipes = dict.fromkeys(replace(recipe, **fixed) for recipe in RECIPES)
    total, finished = len(recipes) + len(shares) + options.networks - 1, []

    def train(recipe: Recipe, index: int = 0) -> Member:
        member = trainer.train(recipe, index)
        finished.append(index)
        progress(len(finished) / total)
        return member

    if forced != 0:
        trainer.fill_second_pool(options.rru)
    best = min(map(train, recipes), key=lambda member: member.errors.mean())
    for share in shares:
        rival = train(replace(best.recipe, generated=share))
        if clearly_lower(rival.errors, best.errors):
            best = rival
    members = [best, *(train(best.recipe, index) for index in range(1, options.networks))]

    arrays = {
        f"{i}.{name}": array for i, member in enumerate(members) for name, array in member.arrays.items()
    }
    arrays |= {"actions": trainer.actions, "networks": np.array(len(members))}
    fitted = trainer.encoder.fitted(arrays, dict(vars(best.recipe)))
    if trainer.generated is None:
        return fitted
    encoder = trainer.encoder
    scale, mean = 1 / (encoder.gain[LAST_CHANGE] or np.inf), encoder.mean[LAST_CHANGE]
    real, made = (
        (pool.states[:, LAST_CHANGE] * scale + mean, pool.changes * encoder.unit)
        for pool in (trainer.real, trainer.generated)
    )
    return replace(fitted, tables={"samples": sample_table(real, made)})


def clearly_lower(errors: Singles, others: Singles) -> bool:
    """By two standard errors, taken over ten blocks of time since neighbouring errors are alike."""
    gains = np.array([block.mean() for block in np.array_split(others - errors, 10)])
    return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))
