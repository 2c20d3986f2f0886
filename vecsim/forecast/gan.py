"""Generated samples for pool D2: a GAN, and the rectified relationship unit (R-RU) that corrects it.

A sample has a part that is given, such as (s, a), and an outcome, such as (s', r). The R-RU learns from real
samples a normal distribution of the outcome. The generator's loss gains the relative entropy between what it
generates and that prediction, so its outcomes must fit the states that it pairs them with.
"""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import softplus

from vecsim.forecast.encoding import Singles
from vecsim.learning.networks import mlp

HIDDEN, BATCH = 96, 64
RATE = 1e-3
BEND_GIVEN, BEND_OUTCOME = 0.03, 1.0  # scale what the generator adds to its noise
NARROWEST = 0.05  # of the R-RU's deviations: most of s' is an exact copy of s


class Gan:
    """Make and use it inside `networks.seeded`. `real` fixes the scale of each column."""

    def __init__(self, real: Singles, outcomes: int, rectified: bool) -> None:
        width = real.shape[1]
        self.given = width - outcomes
        self.mean, self.deviation = real.mean(axis=0), real.std(axis=0) + np.float32(1e-6)
        # The generator bends noise that already has the real covariance. From white noise, and with so few
        # updates, it collapses onto a few directions of a wide state.
        variances, axes = np.linalg.eigh(np.cov((real - self.mean) / self.deviation, rowvar=False))
        self._colouring = torch.tensor((axes * np.sqrt(variances.clip(0))).T, dtype=torch.float32)
        self._bend = torch.tensor([BEND_GIVEN] * self.given + [BEND_OUTCOME] * outcomes)
        self.generator = mlp(width, HIDDEN, HIDDEN, width)
        self.discriminator = mlp(width, HIDDEN, HIDDEN, 1)
        self.unit = mlp(self.given, HIDDEN, 2 * outcomes) if rectified else None
        # The R-RU has no adversary to unsettle it, and must be ahead of the generator that it corrects.
        rates = ((self.generator, RATE), (self.discriminator, RATE), (self.unit, 8 * RATE))
        self._optimisers = {
            network: torch.optim.Adam(network.parameters(), rate, betas=(0.5, 0.99), fused=True)
            for network, rate in rates
            if network is not None
        }

    def train(self, real: Singles, updates: int) -> None:
        pool = torch.from_numpy((real - self.mean) / self.deviation)
        for _ in range(updates):
            batch, made = pool[torch.randint(len(pool), (BATCH,))], self._draw(BATCH)
            # Noise on both sides keeps the discriminator from winning on columns that take few values.
            both = torch.cat([batch, made.detach()])
            on_real, on_made = self.discriminator(both + 0.1 * torch.randn_like(both)).chunk(2)
            self._descend(self.discriminator, softplus(-on_real).mean() + softplus(on_made).mean())

            loss = softplus(-self.discriminator(made + 0.1 * torch.randn_like(made))).mean()
            if self.unit is not None:
                surprise, deviation = self._surprise(self.unit, batch)
                self._descend(self.unit, (surprise**2 / 2 + deviation.log()).mean())
                loss = loss + relative_entropy(self._surprise(self.unit, made)[0])
            self._descend(self.generator, loss)

    @torch.no_grad()
    def generate(self, count: int) -> Singles:
        return self._draw(count).numpy() * self.deviation + self.mean

    def _draw(self, count: int) -> torch.Tensor:
        noise = torch.randn(count, len(self._colouring)) @ self._colouring
        return noise + self._bend * self.generator(noise)

    def _surprise(self, unit: nn.Module, samples: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """How many deviations each outcome lies from the R-RU's prediction, and the deviations."""
        mean, spread = unit(samples[:, : self.given]).chunk(2, dim=1)
        deviation = softplus(spread) + NARROWEST
        return (samples[:, self.given :] - mean) / deviation, deviation

    def _descend(self, network: nn.Sequential, loss: torch.Tensor) -> None:
        optimiser = self._optimisers[network]
        optimiser.zero_grad()
        loss.backward(inputs=list(network.parameters()))
        optimiser.step()


def relative_entropy(surprise: torch.Tensor) -> torch.Tensor:
    """KL(N(m, v) || N(0, 1)), for the batch's mean m and variance v in each column, averaged over columns.

    Taken over a batch, it keeps the outcome's own noise. Sample by sample it would squeeze that to nothing.
    """
    mean, variance = surprise.mean(dim=0), surprise.var(dim=0) + 1e-6
    return ((mean**2 + variance - 1 - variance.log()) / 2).mean()
