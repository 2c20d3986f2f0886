"""Local search: change a plan a few tasks at a time, accepting some losses on the way."""

import math

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT
from vecsim.schedulers.choices import Batch, Choices
from vecsim.schedulers.compiled import Dice, below, kernel, uniform
from vecsim.schedulers.lanes import END, Queues, best_fit, empty_queues, fits, put, slot_of, take
from vecsim.schedulers.prices import Prices

MOST_PUSHED_OUT = 3
FAVOURED_SHARE = 0.8
"""Of the moves, so many try a choice that the prices favour."""


def improve(
    batch: Batch, prices: Prices, best: Ints, heat: tuple[float, float], worths: Floats, dice: Dice
) -> None:
    """Search from the plan `best`, and leave the best one seen there.

    The temperature falls geometrically between the two of `heat`, in typical task values. One move
    for each task counts as an evaluation; `worths` gets the best worth after each.
    """
    favoured = np.arange(len(batch.choices)).repeat((20 * np.sqrt(prices.use) + 0.7).astype(np.int64))
    hot, cold = heat
    temperatures = batch.scale * hot * (cold / hot) ** (np.arange(len(worths)) / max(len(worths) - 1, 1))
    _walk(
        batch.choices, batch.first, empty_queues(batch), best.copy(), best, favoured, temperatures, worths,
        np.empty(MOST_PUSHED_OUT + 1, np.int64), dice,
    )  # fmt: skip


@kernel
def _walk(
    choices: Choices, first: Ints, queues: Queues, plan: Ints, best: Ints, favoured: Ints,
    temperatures: Floats, worths: Floats, removed: Ints, dice: Dice,
) -> None:  # fmt: skip
    """A move gives one task a new choice and pushes others off that lane until it fits.

    Each of those takes its best choice that is left: a faster speed, the place just vacated (a swap),
    another lane, or none (a drop).
    """
    worth = 0.0
    for index in best:
        if index != REJECT:
            worth += put(choices, queues, plan, index)
    top = worth
    for evaluation in range(len(temperatures)):
        for _ in range(len(plan)):
            if len(favoured) and uniform(dice) < FAVOURED_SHARE:
                new = favoured[below(dice, len(favoured))]
            else:
                new = below(dice, len(choices))
            lane, leaving = choices[new].lane, plan[choices[new].task]
            if leaving == new:
                continue
            count, change = 0, 0.0
            pushed_from = 0 if leaving == REJECT else 1
            while True:
                if leaving != REJECT:
                    change -= take(choices, queues, plan, leaving)
                    removed[count] = leaving
                    count += 1
                room = fits(choices, queues, new)
                if room or count - pushed_from == MOST_PUSHED_OUT:
                    break
                leaving = queues[lane, 1 + below(dice, slot_of(queues, lane, END) - 1)].choice
            if room:
                change += put(choices, queues, plan, new)
                for index in removed[pushed_from:count]:
                    refuge = best_fit(choices, first, queues, choices[index].task)
                    if refuge != REJECT:
                        change += put(choices, queues, plan, refuge)
                if change >= 0 or change > temperatures[evaluation] * math.log(1 - uniform(dice)):
                    worth += change
                    if worth > top * (1 + 1e-12):
                        top = worth
                        for task in range(len(plan)):
                            best[task] = plan[task]
                    continue
                take(choices, queues, plan, new)
                for index in removed[pushed_from:count]:
                    if plan[choices[index].task] != REJECT:
                        take(choices, queues, plan, plan[choices[index].task])
            for index in removed[:count]:
                put(choices, queues, plan, index)
        worths[evaluation] = top
