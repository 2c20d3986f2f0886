"""The learned prior of the tree search, run with NumPy alone.

The network sees one choice at a time, through features that have no unit, so one set of weights fits
any number of servers. It runs once a batch. For each sub-decision it gives the choice a bias, and a
slope by which the logit follows the lane's state in the tree: see `Policy`.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from vecsim.learning import weights as weights_file
from vecsim.model.arrays import Ints
from vecsim.schedulers.choices import Batch
from vecsim.schedulers.prices import Prices

Singles = NDArray[np.float32]
Weights = dict[str, Singles]

SHIPPED = Path(__file__).with_name("prior.safetensors")
PURPOSE = "the prior of mcts"
FEATURES, WIDTH, HEAD_WIDTH = 20, 32, 16
SHARED = {"shared1": (WIDTH, FEATURES), "shared2": (WIDTH, WIDTH)}
HEADS = ("server", "speed")
LAYERS = SHARED | {
    f"{head}{depth}": shape
    for head in HEADS
    for depth, shape in ((1, (HEAD_WIDTH, WIDTH)), (2, (2, HEAD_WIDTH)))
}
"""Outputs and inputs of each."""
SHARPNESS = 40.0
"""With prices, the logit of a gain of one typical task's value. The network learns what that misses."""
OUTPUT_SCALE = 4.0
_POOLS = ThreadpoolController()


def load(path: Path) -> Weights:
    stored = weights_file.load(path, PURPOSE)
    shapes = {f"{name}.weight": shape for name, shape in LAYERS.items()}
    biases = {f"{name}.bias": shape[:1] for name, shape in LAYERS.items()}
    return {name: stored.array(name, *shape).astype(np.float32) for name, shape in (shapes | biases).items()}


# More threads gain nothing here, and would then spin all through the search.
@_POOLS.wrap(limits=1, user_api="blas")
def policy_weights(weights: Weights, features: Singles) -> Singles:
    """[choices, 4] for a `Policy`."""

    def layer(name: str, inputs: Singles) -> Singles:
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    hidden = features
    for name in SHARED:
        hidden = np.maximum(layer(name, hidden), 0)
    heads = [layer(f"{head}2", np.maximum(layer(f"{head}1", hidden), 0)) for head in HEADS]
    return OUTPUT_SCALE * np.concatenate(heads, axis=1)


def features(batch: Batch, prices: Prices, kept: Ints) -> Singles:
    """[kept, FEATURES] Each choice beside its task's other choices, its lane's, and the whole batch."""
    choices, scale, horizon = batch.choices, batch.scale, batch.horizon
    task, lane = choices["task"].astype(np.int64), choices["lane"].astype(np.int64)
    value, duration = choices["value"], choices["duration"] + 1e-9
    span = horizon.max()

    has_choices = np.flatnonzero(np.diff(batch.first))
    quickest = np.zeros(batch.tasks)
    quickest[has_choices] = np.minimum.reduceat(duration, batch.first[has_choices])
    begins_group = np.diff(task * batch.lanes + lane, prepend=-1) != 0
    groups, group = np.flatnonzero(begins_group), begins_group.cumsum()[kept] - 1
    group_value, group_duration = np.maximum.reduceat(value, groups), np.minimum.reduceat(duration, groups)

    def by_lane(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(lane[groups], amounts, batch.lanes) + 1e-12

    lane_tasks, lane_s = by_lane(np.ones(len(groups))), by_lane(group_duration)
    capacity = horizon * lane_tasks / lane_s  # in tasks at full speed
    rate = by_lane(quickest[task[groups]]) / lane_s  # beside each task's quickest lane
    lane_density = by_lane(group_value) / lane_s

    work = duration * rate[lane]  # seconds of the task's quickest lane
    density = np.zeros(batch.tasks)
    density[has_choices] = np.maximum.reduceat(value / work, batch.first[has_choices])
    denser = (-density).argsort()
    filled = np.append(0, quickest[denser].cumsum()) / (horizon @ rate)

    def filled_before(worth_per_s: np.ndarray) -> np.ndarray:
        """How much of all lanes' time the tasks that pay more than this would take."""
        return filled[(-density[denser]).searchsorted(-worth_per_s)] + 0.05

    task, lane, value, duration = task[kept], lane[kept], value[kept], duration[kept]
    due, best, fee, use = choices["due"][kept], batch.best[task], prices.fee[task], prices.use[kept]
    due = np.minimum(due, 10 * span + duration)
    ratios = [
        duration / due,
        duration / horizon[lane] * 8,
        duration / quickest[task],
        duration / group_duration[group],
        value / duration / lane_density[lane],
        filled_before(density[task]),
        filled_before(value / work[kept]),
        capacity[lane] / 8,
        np.full(len(kept), len(has_choices) / capacity.sum()),
        (quickest.cumsum()[task] / rate.sum()) / due,
    ]
    plain = [
        value / scale - 1,
        4 * (1 - value / best),
        4 * (group_value[group] - value) / scale,
        choices["ready"][kept] / due,
        due / span,
        np.full(len(kept), prices.use.any()),
        2 * use,
        2 * use**0.25,
        fee / best,
        np.where(fee > 0, 4 * (value - fee) / scale, 0),
    ]
    table = np.array(ratios + plain, np.float32)
    table[: len(ratios)] = np.log(table[: len(ratios)] + 1e-9)
    return table.clip(-4, 4).T
