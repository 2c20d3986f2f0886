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
SHARPNESS = (0.0, 500.0)
EXPLORATION = (1.0, 2.0)
TRUST = (2.0, 0.5)
"""The weight of the network's logits in rollouts."""


class Training(Section):
    """How `vecsim train` makes a prior."""

    problems: Annotated[Count, Field(le=10_000)] = 300
    """Searched in each generation: up to half from the scenario, and the rest generated."""
    generations: Annotated[Count, Field(le=100)] = 2
    epochs: Annotated[Count, Field(le=1000)] = 10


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
        return unshortened(self.grow(batch, kept, prices, worths, dice)[0], kept)

    def grow(
        self, batch: Batch, kept: Ints, prices: Prices, worths: Floats, dice: Dice
    ) -> tuple[Ints, Floats]:
        """The best plan and the visit counts of a search over the choices `kept`."""
        short, priced, scale = batch.only(kept), self.options.prices, batch.scale
        if self.weights is None:
            rollouts = Policy.plain(short, PLAIN_SHARPNESS[priced])
            guide = tree.Guide(Policy.plain(short, 0.0), PLAIN_EXPLORATION[priced] * scale, rollouts)
        else:
            weights = prior.policy_weights(self.weights, prior.features(batch, prices, kept))
            rollouts = Policy(TRUST[priced] * weights, SHARPNESS[priced] / scale)
            guide = tree.Guide(
                Policy(weights, priced * prior.SHARPNESS / scale), EXPLORATION[priced] * scale, rollouts
            )
        return tree.grow(short, prices, guide, worths, dice)


class MctsPlain(Mcts):
    """The same tree search with a uniform prior."""

    class Options(MctsOptions):
        prior: bool = False


class MctsPaper(Mcts):
    """The paper's tree search: the learned prior, but no dual prices and no polish."""

    class Options(MctsOptions):
        prices: bool = False
        polish: bool = False
