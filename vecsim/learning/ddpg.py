"""DDPG (Lillicrap et al., 2016), for actions that are vectors of numbers from -1 to 1."""

import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from vecsim.learning.ddpg_settings import DdpgSettings
from vecsim.learning.networks import mlp, seeded
from vecsim.learning.replay import Batch, Replay


class Ddpg:
    """The policy is tanh of `actor`. The caller fills `replay`, and calls `learn` when it likes."""

    def __init__(self, inputs: int, actions: int, settings: DdpgSettings) -> None:
        self.settings, hidden = settings, settings.hidden
        with seeded(settings.seed):
            self.actor, self.critic = (
                mlp(inputs, hidden, hidden, actions),
                mlp(inputs + actions, hidden, hidden, 1),
            )
        self.networks = nn.ModuleList([self.actor, self.critic])
        self.targets: Any = copy.deepcopy(self.networks).requires_grad_(False)
        self.optimisers = [torch.optim.Adam(network.parameters(), fused=True) for network in self.networks]
        self.replay = Replay(settings.replay, settings.discount, settings.n_step)
        self.rng = np.random.default_rng(settings.seed)

    def act(self, states: NDArray[Any], noise: float = 0.0) -> NDArray[np.float32]:
        """An action for each state, with Gaussian noise of this deviation."""
        with torch.no_grad():
            actions = self.actor(torch.as_tensor(states, dtype=torch.float32)).tanh().numpy()
        return np.clip(actions + noise * self.rng.standard_normal(actions.shape, np.float32), -1, 1)

    def learn(self, updates: int, pace: float = 1.0) -> float:
        """Steps on replayed batches, at this share of the learning rates. Gives the critic's loss."""
        rates = self.settings.actor_learning_rate, self.settings.critic_learning_rate
        for optimiser, rate in zip(self.optimisers, rates, strict=True):
            optimiser.param_groups[0]["lr"] = pace * rate
        batches = (self.replay.sample(self.settings.batch, self.rng) for _ in range(updates))
        return float(np.mean([self._update(batch) for batch in batches]))

    def _update(self, batch: Batch) -> float:
        states, actions, rewards, following, discounts = (
            torch.as_tensor(column)
            for column in (batch.states, batch.actions, batch.rewards, batch.next_states, batch.discounts)
        )
        actor, critic = self.targets
        targets = rewards + discounts * _values(critic, following, actor(following).tanh())
        loss = nn.functional.mse_loss(_values(self.critic, states, actions), targets)
        _descend(self.optimisers[1], loss)

        # Where tanh is flat the critic cannot move the actor, so a small penalty keeps it away from there.
        raw = self.actor(states)
        gain = _values(self.critic, states, raw.tanh()).mean() - self.settings.restraint * raw.square().mean()
        _descend(self.optimisers[0], -gain)
        with torch.no_grad():
            for target, trained in zip(self.targets.parameters(), self.networks.parameters(), strict=True):
                target.lerp_(trained, self.settings.target_rate)
        return loss.item()


def _values(critic: nn.Module, states: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    return critic(torch.cat([states, actions], dim=1))[:, 0]


def _descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()
