"""What the prior learns from: the states along a plan, and the visits that a search paid in each."""

from typing import NamedTuple

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT, Problem
from vecsim.schedulers import prior, tree
from vecsim.schedulers.choices import Batch, Choices, finish_after
from vecsim.schedulers.compiled import kernel, new_dice
from vecsim.schedulers.mcts import guide_of
from vecsim.schedulers.prices import Prices, gain
from vecsim.schedulers.search import price_rounds, shortlist

EVALUATIONS_PER_TASK = 25
FOCUS = 2
"""Visit counts are raised to this power, so that those paid only to explore count for less."""


class Lesson(NamedTuple):
    """One row for each choice that fitted when its task was the root."""

    features: prior.Singles  # [rows, FEATURES]
    logit: prior.Singles  # [rows] the part that comes from the prices
    fullness: prior.Singles  # [rows]
    share: prior.Singles  # [rows] of its task's visits
    group: Ints  # [rows] which task and lane
    task: Ints  # [groups]
    rejected: prior.Singles  # [tasks] the share of rejection


def lessons_of(problem: Problem, weights: prior.Weights, rng: np.random.Generator) -> list[Lesson]:
    """The same visits twice: with the prices in view, and without, so that the prior also works alone.

    The search is led through the states that the prior reaches alone. On the search's own path the
    network would never see a lane that is too full or too empty, and so never learn what to do then.
    """
    batch = Batch.of(problem)
    if not len(batch.choices):
        return []
    every, dice, free = np.arange(len(batch.choices)), new_dice(rng), Prices.none(batch)
    path = tree.grow(batch, free, guide_of(weights, batch, free, every), np.empty(1), dice)[0]
    prices = Prices.of(batch, price_rounds(batch))
    kept = np.union1d(shortlist(batch, prices), path[path != REJECT])
    short_path = np.where(path == REJECT, REJECT, kept.searchsorted(path))
    guide, worths = guide_of(weights, batch, prices, kept), np.empty(EVALUATIONS_PER_TASK * batch.tasks)
    counts = tree.grow(batch.only(kept), prices, guide, worths, dice, short_path)[1] ** FOCUS
    visits = np.zeros(len(every))
    visits[kept] = counts[: len(kept)]
    task, lane = batch.choices["task"].astype(np.int64), batch.choices["lane"]
    total = np.maximum(np.bincount(task, visits, batch.tasks) + counts[len(kept) :], 1)
    gains, fullness = np.full((2, len(every)), np.nan)
    _replay(batch.choices, batch.first, prices, path, np.zeros(batch.lanes), gains, fullness)

    def lesson(seen: Prices, rows: Ints, sharpness: float) -> Lesson:
        rows = rows[np.isfinite(gains[rows])]
        tasks, task_of_row = np.unique(task[rows], return_inverse=True)
        groups, group = np.unique(task_of_row * batch.lanes + lane[rows], return_inverse=True)
        columns = np.array([sharpness * gains / batch.scale, fullness, visits / total[task]], np.float32)
        logit, full, share = columns[:, rows]
        rejected = (counts[len(kept) :] / total).astype(np.float32)[tasks]
        features = np.ascontiguousarray(prior.features(batch, seen, rows))
        return Lesson(features, logit, full, share, group, groups // batch.lanes, rejected)

    return [lesson(prices, kept, prior.SHARPNESS), lesson(free, every, 0.0)]


@kernel
def _replay(
    choices: Choices, first: Ints, prices: Prices, plan: Ints, free: Floats, gains: Floats, fullness: Floats
) -> None:
    for task in range(len(plan)):
        for index in range(first[task], first[task + 1]):
            choice = choices[index]
            finish = finish_after(choice, free[choice.lane])
            if finish <= choice.due:
                gains[index], fullness[index] = (
                    gain(prices, choice, free[choice.lane], finish),
                    finish / choice.due,
                )
        if plan[task] != REJECT:
            choice = choices[plan[task]]
            free[choice.lane] = finish_after(choice, free[choice.lane])
