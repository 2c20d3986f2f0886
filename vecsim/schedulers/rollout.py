"""Finishing a plan task by task, by a policy over each task's two sub-decisions: server, then speed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT
from vecsim.schedulers.choices import Choices, ends_group, finish_after
from vecsim.schedulers.compiled import Dice, below, inner, kernel
from vecsim.schedulers.prices import Prices, gain

GUMBEL = -np.log(-np.log((np.arange(1024) + 0.5) / 1024))
"""Quantiles. The largest of logits plus such noise is a draw from their softmax."""


class Policy(NamedTuple):
    """A choice's logit is `sharpness` x its priced gain + a bias + a slope x finish / due.

    A task's speed on a lane is drawn by the speed logits. Its lane is drawn by the server logits of
    those speeds, and rejection has the logit 0.
    """

    weights: NDArray[np.float32]  # [choices, 4] the bias and slope for the server, then for the speed
    sharpness: float


@inner
def logits(prices: Prices, policy: Policy, choice: Any, index: int, free: float) -> tuple[float, float]:
    """For the server and for the speed."""
    finish, weights = finish_after(choice, free), policy.weights
    common, fullness = policy.sharpness * gain(prices, choice, free, finish), finish / choice.due
    server = common + weights[index, 0] + weights[index, 1] * fullness
    return server, common + weights[index, 2] + weights[index, 3] * fullness


@kernel
def roll_out(
    choices: Choices, first: Ints, prices: Prices, policy: Policy, free: Floats, plan: Ints, start: int,
    dice: Dice,
) -> float:  # fmt: skip
    """Decide the tasks from `start` on, moving `free` along. Gives what they earn."""
    worth = 0.0
    for task in range(start, len(plan)):
        stop = first[task + 1]
        pick, most = REJECT, GUMBEL[below(dice, len(GUMBEL))]
        lane_pick, lane_most, lane_logit = REJECT, -np.inf, 0.0
        for index in range(first[task], stop):
            choice = choices[index]
            if finish_after(choice, free[choice.lane]) <= choice.due:
                server, speed = logits(prices, policy, choice, index, free[choice.lane])
                speed += GUMBEL[below(dice, len(GUMBEL))]
                if speed > lane_most:
                    lane_pick, lane_most, lane_logit = index, speed, server
            if lane_pick != REJECT and ends_group(choices, index, stop):
                lane_logit += GUMBEL[below(dice, len(GUMBEL))]
                if lane_logit > most:
                    pick, most = lane_pick, lane_logit
                lane_pick, lane_most = REJECT, -np.inf
        plan[task] = pick
        if pick != REJECT:
            choice = choices[pick]
            free[choice.lane] = finish_after(choice, free[choice.lane])
            worth += choice.value
    return worth
