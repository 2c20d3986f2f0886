"""Tabular Q-learning, with one episode for each plan evaluation.

A table over the loads of all lanes together would never see a state twice. So Q is a sum over lanes:
an action's Q is its value plus, for each lane, a table's entry for the task's position and the lane's
load after the action. With prices, the tables hold what the prices miss.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT
from vecsim.scenario.settings import Count
from vecsim.schedulers.choices import Batch, Choices, ends_group, finish_after
from vecsim.schedulers.compiled import Dice, below, inner, kernel, uniform
from vecsim.schedulers.prices import Prices, remaining
from vecsim.schedulers.search import Searcher, SearchOptions, shortlist, unshortened

# Each pair is tuned on its own: without prices, then with.
LEARNING_RATE = (0.5, 0.02)
EXPLORED_TASKS = (4.0, 2.0)
"""So many tasks of an episode take a random action, on average, at first. It falls to none."""


class QOptions(SearchOptions):
    bins: Annotated[Count, Field(le=64)] = 1
    """Of a lane's load. Q is interpolated within each, and at the default budget more only learn slower."""


class QLearning(Searcher):
    """Tabular, epsilon-greedy Q-learning over task position and binned lane load."""

    Options = QOptions
    options: QOptions

    def explore(self, batch: Batch, prices: Prices, worths: Floats, dice: Dice) -> Ints:
        kept, priced, bins = shortlist(batch, prices), self.options.prices, self.options.bins
        short, best = batch.only(kept), np.empty(batch.tasks, np.int64)
        _learn(
            short.choices, short.first, prices, np.zeros((batch.tasks, batch.lanes, bins + 1)),
            bins / batch.horizon, LEARNING_RATE[priced], EXPLORED_TASKS[priced] / batch.tasks,
            np.empty((2, batch.lanes)), np.empty(batch.tasks), np.empty((2, batch.tasks), np.int64), best,
            worths, dice,
        )  # fmt: skip
        return unshortened(best, kept)


@inner
def _bin(table: Floats, bins_per_s: Floats, choice: Any, load_s: float) -> tuple[int, float]:
    """The bin of a load, and how far into it the load is. The table holds the bins' edges."""
    x = min(load_s * bins_per_s[choice.lane], table.shape[2] - 1.000001)
    return int(x), x - int(x)


@inner
def _future(prices: Prices, table: Floats, bins_per_s: Floats, choice: Any, load_s: float) -> float:
    """What the choice's lane is expected to earn after the choice's task, from this load."""
    edge, part = _bin(table, bins_per_s, choice, load_s)
    low, high = table[choice.task, choice.lane, edge], table[choice.task, choice.lane, edge + 1]
    return remaining(prices, choice, load_s) + low + part * (high - low)


@kernel
def _learn(
    choices: Choices, first: Ints, prices: Prices, table: Floats, bins_per_s: Floats, learning_rate: float,
    epsilon: float, lanes: Floats, load_before: Floats, plans: Ints, best: Ints, worths: Floats, dice: Dice,
) -> None:  # fmt: skip
    load, target, plan, greedy = lanes[0], lanes[1], plans[0], plans[1]
    top = -1.0
    for episode in range(len(worths)):
        for lane in range(len(load)):
            load[lane] = target[lane] = 0.0
        worth = 0.0
        for task in range(len(plan)):
            explores = uniform(dice) < epsilon * (1 - episode / len(worths))
            greedy[task], drawn, actions, most = REJECT, REJECT, 1, 0.0
            for index in range(first[task], first[task + 1]):
                choice = choices[index]
                finish = finish_after(choice, load[choice.lane])
                if finish <= choice.due:
                    advantage = choice.value + _future(prices, table, bins_per_s, choice, finish)
                    advantage -= _future(prices, table, bins_per_s, choice, load[choice.lane])
                    if advantage > most:
                        greedy[task], most = index, advantage
                    actions += 1
                    if explores and below(dice, actions) == 0:
                        drawn = index
            plan[task] = drawn if explores else greedy[task]
            if plan[task] != REJECT:
                choice = choices[plan[task]]
                load_before[task] = load[choice.lane]
                load[choice.lane] = finish_after(choice, load[choice.lane])
                worth += choice.value
        worths[episode] = worth
        if worth > top:
            top = worth
            for task in range(len(plan)):
                best[task] = plan[task]

        # Watkins's Q(1), backwards: a lane's return is cut where its action was not the greedy one.
        for task in range(len(plan) - 1, -1, -1):
            for index in range(first[task], first[task + 1]):
                if not ends_group(choices, index, first[task + 1]):
                    continue
                choice = choices[index]
                lane = choice.lane
                edge, part = _bin(table, bins_per_s, choice, load[lane])
                step = learning_rate * (target[lane] - _future(prices, table, bins_per_s, choice, load[lane]))
                table[task, lane, edge] += step * (1 - part)
                if edge + 2 < table.shape[2]:  # a full lane earns no more
                    table[task, lane, edge + 1] += step * part
                taken = plan[task] != REJECT and choices[plan[task]].lane == lane
                wanted = greedy[task] != REJECT and choices[greedy[task]].lane == lane
                if taken:
                    load[lane] = load_before[task]
                if plan[task] != greedy[task] and (taken or wanted):
                    after = finish_after(choices[greedy[task]], load[lane]) if wanted else load[lane]
                    target[lane] = _future(prices, table, bins_per_s, choice, after)
                if wanted:
                    target[lane] += choices[greedy[task]].value - prices.fee[task]
