"""Simulated annealing."""

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT
from vecsim.schedulers.choices import Batch
from vecsim.schedulers.compiled import Dice
from vecsim.schedulers.moves import improve
from vecsim.schedulers.prices import Prices
from vecsim.schedulers.rollout import Policy, roll_out
from vecsim.schedulers.search import Searcher

HEAT = (0.1, 0.004)
PRICED_HEAT = (0.02, 0.002)
"""Cooler, since the prices give a good plan to start from."""


class Annealing(Searcher):
    """Simulated annealing that moves, swaps and drops tasks, with cooling scaled to the batch."""

    def explore(self, batch: Batch, prices: Prices, worths: Floats, dice: Dice) -> Ints:
        plan = np.full(batch.tasks, REJECT)
        if self.options.prices:
            policy = Policy(np.zeros((len(batch.choices), 4), np.float32), sharpness=1e9 / batch.scale)
            worths[0] = roll_out(
                batch.choices, batch.first, prices, policy, np.zeros(batch.lanes), plan, 0, dice
            )
            improve(batch, prices, plan, PRICED_HEAT, worths[1:], dice)
        else:
            improve(batch, prices, plan, HEAT, worths, dice)
        return plan
