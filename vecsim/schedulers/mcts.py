"""Monte Carlo tree search, with the learned prior and without."""

from typing import Annotated

import numpy as np
from pydantic import Field

from vecsim.model.arrays import Floats, Ints
from vecsim.scenario.settings import Count, InputFile, Section
from vecsim.schedulers import prior, tree
from vecsim.schedulers.choices import Batch
from vecsim.schedulers.compiled import Dice
from vecsim.schedulers.prices import Prices
from vecsim.schedulers.rollout import Policy
from vecsim.schedulers.search import Searcher, SearchOptions, shortlist, unshortened

# Each pair is tuned on its own: without prices, then with.
PLAIN_SHARPNESS = (20.0, 600.0)
PLAIN_EXPLORATION = (1.0, 3.0)
SHARPNESS = (1.0, 500.0)
EXPLORATION = (1.0, 2.0)
TRUST = (1.5, 0.0)
"""The weight of the network's logits in rollouts. With prices, rollouts do best by those alone."""


class Training(Section):
    """How `vecsim train` makes a prior."""

    problems: Annotated[Count, Field(le=10_000)] = 240
    """Searched in each generation: up to half from the scenario, and the rest generated."""
    generations: Annotated[Count, Field(le=100)] = 3
    epochs: Annotated[Count, Field(le=1000)] = 8


class MctsOptions(SearchOptions):
    prior: bool = True
    """Guide the tree and its rollouts by the network, not uniformly."""
    weights: InputFile | None = None
    """A prior from `vecsim train`, in place of the shipped one."""
    training: Training = Field(default_factory=Training)


class Mcts(Searcher):
    """Monte Carlo tree search with a learned prior, dual prices and a final polish."""

    Options = MctsOptions

    def __init__(self, rng: np.random.Generator, options: MctsOptions) -> None:
        super().__init__(rng, options)
        self.weights = prior.load(options.weights or prior.SHIPPED) if options.prior else None

    def explore(self, batch: Batch, prices: Prices, worths: Floats, dice: Dice) -> Ints:
        kept = shortlist(batch, prices)
        guide = guide_of(self.weights, batch, prices, kept)
        return unshortened(tree.grow(batch.only(kept), prices, guide, worths, dice)[0], kept)


def guide_of(weights: prior.Weights | None, batch: Batch, prices: Prices, kept: Ints) -> tree.Guide:
    """For a search over the choices `kept`. Without weights the prior is uniform."""
    priced, scale = bool(prices.use.any()), batch.scale
    if weights is None:
        flat = np.zeros((len(kept), 4), np.float32)
        rollouts = Policy(flat, PLAIN_SHARPNESS[priced] / scale)
        return tree.Guide(Policy(flat, 0.0), PLAIN_EXPLORATION[priced] * scale, rollouts)
    learned = prior.policy_weights(weights, prior.features(batch, prices, kept))
    rollouts = Policy(TRUST[priced] * learned, SHARPNESS[priced] / scale)
    return tree.Guide(
        Policy(learned, priced * prior.SHARPNESS / scale), EXPLORATION[priced] * scale, rollouts
    )


class MctsPlain(Mcts):
    """The same tree search with a uniform prior."""

    class Options(MctsOptions):
        prior: bool = False


class MctsPaper(Mcts):
    """The paper's tree search: the learned prior, but no dual prices and no polish."""

    class Options(MctsOptions):
        prices: bool = False
        polish: bool = False
