"""Monte Carlo tree search on flat arrays.

The tree has two levels for each task, in deadline order: its lane or rejection, then its speed. As
the budget is spent the root moves down the best plan seen, so that every task has its turn near the
root however deep the tree would be.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT
from vecsim.schedulers.choices import Batch, Choices, finish_after
from vecsim.schedulers.compiled import Dice, inner, kernel, uniform
from vecsim.schedulers.prices import Prices
from vecsim.schedulers.rollout import Policy, logits, roll_out

NODE = np.dtype(
    [
        ("total", "f8"),  # M: the sum of the worths of the plans through it
        ("visits", "f8"),  # N
        ("prior", "f8"),  # p
        ("choice", "i4"),  # of a speed node
        ("parent", "i4"),
        ("child", "i4"),  # the first; they stand side by side
        ("children", "i4"),
    ]
)
Nodes = NDArray[Any]
MOST_NODES = 1_000_000
"""A tree that reaches this size is dropped, and grown again from the present root."""


class Guide(NamedTuple):
    prior: Policy
    exploration: float  # c, in units of worth
    rollouts: Policy


def grow(
    batch: Batch, prices: Prices, guide: Guide, worths: Floats, dice: Dice, path: Ints | None = None
) -> tuple[Ints, Floats]:
    """The best plan, and the visits of each choice and then each rejection, when its task was the root.

    For training, the root can be led down another plan, `path`. Only the visits mean something then.
    """
    room = 2 * int(np.diff(batch.first).max()) + 2
    nodes = np.empty(min((len(worths) + 2 * batch.tasks) * room, MOST_NODES) + 2 * room, NODE)
    best, visits = np.empty(batch.tasks, np.int64), np.zeros(len(batch.choices) + batch.tasks)
    _grow(
        batch.choices, batch.first, prices, guide, nodes, room, np.zeros((2, batch.lanes)),
        np.empty_like(best), best, best if path is None else path, visits, worths, dice,
    )  # fmt: skip
    return best, visits


@kernel
def _grow(
    choices: Choices, first: Ints, prices: Prices, guide: Guide, nodes: Nodes,
    room: int, lanes: Floats, plan: Ints, best: Ints, path: Ints, visits: Floats, worths: Floats,
    dice: Dice,
) -> None:  # fmt: skip
    root_free, free = lanes[0], lanes[1]
    root, used, fixed, fixed_worth, top = -1, 0, 0, 0.0, -1.0
    for evaluation in range(len(worths)):
        if root < 0 or used + room > len(nodes):
            root, used = 0, _sprout(nodes, np.int64(0), np.int64(-1), np.int64(REJECT), 1.0)
        for lane in range(len(free)):
            free[lane] = root_free[lane]

        node, task, worth = root, fixed, fixed_worth
        while task < len(plan) and used + room <= len(nodes):
            if not nodes[node].children:
                used = _expand(
                    choices, first[task], first[task + 1], prices, guide.prior, free, nodes, node, used
                )
            forced = nodes[node].children == 1
            node = _select(nodes, _select(nodes, node, guide.exploration, dice), guide.exploration, dice)
            plan[task] = nodes[node].choice
            worth += _commit(choices, plan[task], free)
            task += 1
            if not nodes[node].visits and not forced:
                break
        worths[evaluation] = worth = worth + roll_out(
            choices, first, prices, guide.rollouts, free, plan, task, dice
        )
        while node >= 0:
            nodes[node].total += worth
            nodes[node].visits += 1
            node = nodes[node].parent
        if worth > top:
            top = worth
            for task in range(len(plan)):
                best[task] = plan[task]

        while (fixed + 1) * len(worths) <= (evaluation + 1) * len(plan):
            plan[fixed] = path[fixed]
            fixed_worth += _commit(choices, path[fixed], root_free)
            if root >= 0:
                root = _descend(nodes, root, path[fixed], visits, len(choices) + fixed)
            fixed += 1


@inner
def _commit(choices: Choices, index: int, free: Floats) -> float:
    if index == REJECT:
        return 0.0
    choice = choices[index]
    free[choice.lane] = finish_after(choice, free[choice.lane])
    return choice.value


@inner
def _select(nodes: Nodes, node: int, exploration: float, dice: Dice) -> int:
    """The child with the highest M/N + c p sqrt(2 ln N_parent / N).

    By that formula alone every child is tried once, whatever the prior says. Here an untried one counts
    as half a visit at its parent's mean.
    """
    parent = nodes[node]
    mean = parent.total / max(parent.visits, 1.0)
    urge = exploration * math.sqrt(2 * math.log(max(parent.visits, 2.0)))
    pick, most = -1, -np.inf
    for index in range(parent.child, parent.child + parent.children):
        child = nodes[index]
        prior = child.prior * (1 + 1e-3 * uniform(dice))  # ties fall at random
        score = urge * prior / math.sqrt(max(child.visits, 0.5))
        if child.visits:
            score += child.total / child.visits - mean
        if score > most:
            pick, most = index, score
    return pick


@inner
def _expand(
    choices: Choices, start: int, stop: int, prices: Prices, policy: Policy, free: Floats, nodes: Nodes,
    node: int, used: int,
) -> int:  # fmt: skip
    """Add both levels of one task: a node for each lane that it fits on, and under it one for each speed."""
    lane_node = nodes[node].child = used
    used = _sprout(nodes, used, node, np.int64(REJECT), 0.0)
    lane = -1
    for index in range(start, stop):
        choice = choices[index]
        if choice.lane != lane and finish_after(choice, free[choice.lane]) <= choice.due:
            lane = choice.lane
            used = _sprout(nodes, used, node, np.int64(REJECT), 0.0)
    nodes[lane_node].child = used
    used = _sprout(nodes, used, lane_node, np.int64(REJECT), 0.0)
    lane, most = -1, -np.inf
    for index in range(start, stop):
        choice = choices[index]
        if finish_after(choice, free[choice.lane]) <= choice.due:
            if choice.lane != lane:
                lane, lane_node, most = choice.lane, lane_node + 1, -np.inf
                nodes[lane_node].child = used
            server, speed = logits(prices, policy, choice, index, free[lane])
            if speed > most:
                nodes[lane_node].prior, most = server, speed
            used = _sprout(nodes, used, lane_node, index, speed)
    for parent in range(nodes[node].child, lane_node + 2):
        _soften(nodes, parent if parent <= lane_node else node)
    return used


@inner
def _sprout(nodes: Nodes, index: int, parent: int, choice: int, logit: float) -> int:
    """Start a node. Gives the next unused index."""
    node = nodes[index]
    node.total, node.visits, node.prior, node.choice, node.parent = 0.0, 0.0, logit, choice, parent
    node.child = node.children = 0
    if parent >= 0:
        nodes[parent].children += 1
    return index + 1


@inner
def _soften(nodes: Nodes, parent: int) -> None:
    """Turn the logits of a node's children into probabilities."""
    children = nodes[nodes[parent].child : nodes[parent].child + nodes[parent].children]
    largest, total = -np.inf, 0.0
    for child in children:
        largest = max(largest, child.prior)
    for child in children:
        child.prior = math.exp(child.prior - largest)
        total += child.prior
    for child in children:
        child.prior /= total


@inner
def _descend(nodes: Nodes, root: int, choice: int, visits: Floats, rejection: int) -> int:
    """Note the visits under the root, and give the new root after a choice, or -1 if it has no node."""
    found = -1
    for lane_node in nodes[nodes[root].child : nodes[root].child + nodes[root].children]:
        for index in range(lane_node.child, lane_node.child + lane_node.children):
            node = nodes[index]
            visits[rejection if node.choice == REJECT else node.choice] = node.visits
            if node.choice == choice:
                found, node.parent = index, -1
    return found
