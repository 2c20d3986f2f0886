"""Hardware quality H: a small network fitted to a table of hardware figures and measured accuracy."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from vecsim.model.arrays import Floats

HIDDEN = 4
WEIGHT_DECAY = 3e-3  # keeps a fit to a few dozen rows smooth


def fit_quality(figures: Floats, accuracy: Floats) -> Callable[[Floats], Floats]:
    """A function from rows of (off-chip bandwidth, area efficiency, throughput) to H in (0, 1).

    The figures enter as logarithms, and are held to the table's range, beyond which it says nothing.
    """
    logs = np.log(figures)
    centre, spread = logs.mean(axis=0), np.where(np.ptp(logs, axis=0) > 0, logs.std(axis=0), 1.0)
    inputs = figures.shape[1]

    def predict(weights: Floats, rows: Floats) -> Floats:
        first, bias, last, offset = np.split(weights, np.cumsum([inputs * HIDDEN, HIDDEN, HIDDEN]))
        scaled = (np.log(np.clip(rows, figures.min(axis=0), figures.max(axis=0))) - centre) / spread
        return expit(np.tanh(scaled @ first.reshape(inputs, HIDDEN) + bias) @ last + offset)

    def residuals(weights: Floats) -> Floats:
        return np.concatenate([predict(weights, figures) - accuracy, WEIGHT_DECAY * weights[:-1]])

    start = np.random.default_rng(0).normal(0, 0.3, (inputs + 2) * HIDDEN + 1)
    fitted = least_squares(residuals, start, max_nfev=200).x
    return lambda rows: predict(fitted, rows)
