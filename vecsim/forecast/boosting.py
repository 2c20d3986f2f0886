"""`boosting`: scikit-learn's gradient-boosted trees, tuned on validation and kept as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.errors import InputError, RunError
from vecsim.forecast.encoding import Encoder, Examples, Singles
from vecsim.forecast.fitted import Fitted, Predictor, Progress
from vecsim.forecast.task import Task
from vecsim.learning.weights import Weights
from vecsim.model.arrays import Floats, Ints
from vecsim.model.compiled import cached
from vecsim.model.streams import Streams
from vecsim.scenario.settings import Section

START: dict[str, Any] = {
    "loss": "absolute_error",
    "max_leaf_nodes": 31,
    "min_samples_leaf": 20,
    "learning_rate": 0.12,
}
# Tried in turn, each on top of the best so far. The slow, fine rate comes last.
TRIALS: tuple[dict[str, Any], ...] = (
    {},
    {"loss": "squared_error"},
    {"max_leaf_nodes": 8},
    {"max_leaf_nodes": 63},
    {"min_samples_leaf": 60},
    {"learning_rate": 0.04},
)
SHRINKAGE = 75  # the most trees times the learning rate
ARRAYS = ("roots", "feature", "left", "right", "threshold", "value")


def fit(task: Task, options: Section, streams: Streams, progress: Progress) -> Fitted:
    from sklearn.ensemble import HistGradientBoostingRegressor

    encoder = Encoder.fit(task)
    training, validation = encoder.parts(task)
    seed = int(streams("boosting").integers(2**32))
    best_error, best, trees = np.inf, START, {}
    for done, trial in enumerate(TRIALS, 1):
        chosen = best | trial
        model = HistGradientBoostingRegressor(
            **chosen,
            max_iter=round(SHRINKAGE / chosen["learning_rate"]),
            max_features=0.3,
            early_stopping=True,
            n_iter_no_change=round(3 / chosen["learning_rate"]),
            random_state=seed,
        ).fit(training.states, training.changes, X_val=validation.states, y_val=validation.changes)
        errors = [validation.error(changes) for changes in model.staged_predict(validation.states)]
        if min(errors) < best_error:
            best_error, best = min(errors), chosen
            trees = _export(model, int(np.argmin(errors)) + 1, validation, best_error)
        progress(done / len(TRIALS))
    return encoder.fitted(trees, best | {"trees": len(trees["roots"])})


def _export(model: Any, count: int, validation: Examples, error: float) -> dict[str, NDArray[Any]]:
    """The first trees as one table of nodes. A leaf has no children: -1.

    scikit-learn offers only pickle, so this reads its private tables, and then checks what it read.
    """
    trees = [predictors[0].nodes for predictors in model._predictors[:count]]
    sizes = list(map(len, trees))
    nodes, roots = np.concatenate(trees), np.cumsum([0, *sizes[:-1]])
    offsets, leaf = np.repeat(roots, sizes), nodes["is_leaf"] == 1
    value = nodes["value"].astype(float)
    value[: sizes[0]] += model._baseline_prediction.item()
    arrays = {side: np.where(leaf, -1, nodes[side] + offsets) for side in ("left", "right")}
    arrays |= {"roots": roots, "feature": nodes["feature_idx"].astype(np.int64), "value": value}
    arrays["threshold"] = nodes["num_threshold"].astype(float)
    if not np.isclose(
        validation.error(sum_trees(validation.states, *(arrays[name] for name in ARRAYS))), error
    ):
        raise RunError("this version of scikit-learn keeps its trees in a form that vecsim cannot save")
    return arrays


def predictor(saved: Weights) -> Predictor:
    encoder, nodes = Encoder.read(saved), len(saved.array("value", None))
    roots = saved.array("roots", None).astype(np.int64)
    feature, left, right = (saved.array(name, nodes).astype(np.int64) for name in ARRAYS[1:4])
    threshold, value = (saved.array(name, nodes).astype(float) for name in ARRAYS[4:])
    # The compiled walk checks no index. Children that follow their parents also rule out loops.
    inner = np.flatnonzero(left >= 0)
    ranges = ((roots, 0, nodes), (feature, 0, encoder.width), ([left[inner], right[inner]], inner + 1, nodes))
    if not all(np.all(np.greater_equal(x, low) & np.less(x, end)) for x, low, end in ranges):
        raise InputError(f"{saved.path} is damaged: its trees point outside themselves")
    return encoder.predictor(
        lambda states, _: sum_trees(states, roots, feature, left, right, threshold, value)
    )


@cached()
def sum_trees(
    states: Singles, roots: Ints, feature: Ints, left: Ints, right: Ints, threshold: Floats, value: Floats
) -> Floats:
    total = np.zeros(len(states))
    for root in roots:
        for row in range(len(states)):
            node = root
            while left[node] >= 0:
                node = left[node] if states[row, feature[node]] <= threshold[node] else right[node]
            total[row] += value[node]
    return total
