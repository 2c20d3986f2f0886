"""States, actions and forecasts of `dgql-paper` and `gql`. `paper_training` fits them.

The state is the last few readings, scaled so that training spans -1 to 1. An action is one of evenly spaced
levels over that span, and is the forecast. Further steps feed on the forecasts before them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.forecast.fitted import Predictor
from vecsim.forecast.series import Series
from vecsim.learning.mlp import Mlp
from vecsim.learning.weights import Weights
from vecsim.model.arrays import Floats, Ints


def scaled(values: Floats, span: Floats) -> Floats:
    """On the scale of states, with each gap filled by the reading before it."""
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    return (values[latest] - span[0]) / (span[1] - span[0]) * 2 - 1


def windows(readings: Floats, origins: Ints, window: int) -> Floats:
    """Oldest first. Where there is no earlier reading, the origin's stands in."""
    states = readings[np.maximum(origins[:, None] + np.arange(1 - window, 1), 0)]
    return np.where(np.isnan(states), states[:, -1:], states)


def nearest_level(readings: NDArray[Any], levels: int) -> Ints:
    return np.round((readings.clip(-1, 1) + 1) / 2 * (levels - 1)).astype(np.int64)


def table_rows(states: NDArray[Any], levels: int) -> Ints:
    return nearest_level(states, levels) @ levels ** np.arange(states.shape[1])


def network_predictor(saved: Weights) -> Predictor:
    network = Mlp.read(saved, saved.fact("window"), saved.fact("levels"))
    return _predictor(saved, lambda states: network(states).argmax(axis=1))


def table_predictor(saved: Weights) -> Predictor:
    levels = saved.fact("levels")
    table = saved.array("table", levels ** saved.fact("window"), levels)
    tried = saved.array("tried", *table.shape).astype(bool)
    best = np.where(tried, table, -np.inf).argmax(axis=1)

    def act(states: Floats) -> Ints:
        # In a state that training never met, the last reading is the best guess.
        rows = table_rows(states, levels)
        return np.where(tried[rows].any(axis=1), best[rows], nearest_level(states[:, -1], levels))

    return _predictor(saved, act)


def _predictor(saved: Weights, act: Callable[[Floats], Ints]) -> Predictor:
    span, window, levels = saved.array("span", 2), saved.fact("window"), saved.fact("levels")

    def predict(series: Series, origins: Ints, lead: int) -> Floats:
        states = windows(scaled(series.values, span), origins, window)
        for _ in range(lead):
            actions = act(states)
            states = np.column_stack([states[:, 1:], np.linspace(-1, 1, levels)[actions]])
        return np.linspace(span[0], span[1], levels)[actions]

    return predict
