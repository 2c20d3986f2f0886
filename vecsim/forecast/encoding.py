"""States and changes on a scale fitted to the training part, the same for `dgql`, `ridge` and `boosting`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from vecsim.forecast.features import Layout
from vecsim.forecast.fitted import Fitted, Predictor
from vecsim.forecast.series import Series
from vecsim.forecast.task import Task
from vecsim.learning.weights import Weights
from vecsim.model.arrays import Floats, Ints

Singles = NDArray[np.float32]
MOST_EXAMPLES = 100_000
CHUNK = 4096  # rows made at once, which bounds memory
CLIP = 10.0  # standard deviations


@dataclass(frozen=True)
class Examples:
    states: Singles
    changes: Singles  # from the origin's reading, in the encoder's unit

    def __len__(self) -> int:
        return len(self.changes)

    def error(self, changes: NDArray[np.floating]) -> float:
        return float(np.abs(changes - self.changes).mean())


@dataclass(frozen=True)
class Encoder:
    layout: Layout
    mean: Floats
    gain: Floats  # 1 / standard deviation, or 0 for a feature that never varied in training
    bounds: Floats  # the lowest and highest value let through, of each feature
    unit: float  # the mean absolute change

    @classmethod
    def fit(cls, task: Task) -> Self:
        series, values = task.series, task.series.values
        layout = Layout.of(series, task.training_end)
        origins, leads = _pairs(task, task.training, MOST_EXAMPLES // 5)
        moves, levels = layout.states(series, origins, leads)
        states = np.ma.masked_invalid(np.hstack([moves, levels]))
        mean, deviation = states.mean(axis=0).filled(0), states.std(axis=0).filled(0)
        varies = deviation > 1e-9 * np.abs(mean)
        gain = np.where(varies, 1 / np.where(varies, deviation, 1), 0)
        # Changes may grow with the series. What was learned of levels says nothing of levels never seen.
        bounds = np.array([mean - CLIP * deviation, mean + CLIP * deviation])
        seen = states[:, moves.shape[1] :]
        bounds[:, moves.shape[1] :] = seen.min(axis=0).filled(0), seen.max(axis=0).filled(0)

        unit = np.abs(values[origins + leads] - values[origins]).mean()
        return cls(layout, mean, gain, bounds, float(unit) or 1.0)

    @classmethod
    def read(cls, saved: Weights) -> Self:
        mean = saved.array("mean", None)
        return cls(
            TypeAdapter(Layout).validate_python(saved.fact("layout")),
            mean,
            saved.array("gain", len(mean)),
            saved.array("bounds", 2, len(mean)),
            float(saved.array("unit")),
        )

    def fitted(self, arrays: dict[str, NDArray], choices: dict[str, float | str]) -> Fitted:
        """A model's arrays together with the encoder's."""
        own = {"mean": self.mean, "gain": self.gain, "bounds": self.bounds, "unit": np.array(self.unit)}
        facts = {"layout": asdict(self.layout)}
        return Fitted(arrays | own, choices, self.layout.look_back, self.layout.extras, facts)

    @property
    def width(self) -> int:
        return len(self.mean)

    def states(self, series: Series, origins: Ints, leads: Ints) -> Singles:
        """Standardised, with 0 (the mean) for what is unknown."""
        states = np.empty((len(origins), self.width), np.float32)
        for rows in _chunks(len(origins)):
            raw = np.hstack(self.layout.states(series, origins[rows], leads[rows]))
            states[rows] = np.nan_to_num((raw.clip(*self.bounds) - self.mean) * self.gain)
        return states

    def examples(self, series: Series, origins: Ints, leads: Ints) -> Examples:
        changes = (series.values[origins + leads] - series.values[origins]) / self.unit
        return Examples(self.states(series, origins, leads), changes.astype(np.float32))

    def parts(self, task: Task) -> tuple[Examples, Examples]:
        """Training and validation examples for one model of all leads."""
        return (
            self.examples(task.series, *_pairs(task, task.training, MOST_EXAMPLES)),
            self.examples(task.series, *_pairs(task, task.validation, MOST_EXAMPLES // 5)),
        )

    def predictor(self, change: Callable[[Singles, int], NDArray[np.floating]]) -> Predictor:
        """Forecasts in the series' units, from a function of states and their lead."""

        def predict(series: Series, origins: Ints, lead: int) -> Floats:
            forecasts = series.values[origins]
            for rows in _chunks(len(origins)):
                states = self.states(series, origins[rows], np.full_like(origins[rows], lead))
                forecasts[rows] += change(states, lead) * self.unit
            return forecasts

        return predict


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, count, CHUNK)]


def _pairs(task: Task, part: Callable[[int], Ints], most: int) -> tuple[Ints, Ints]:
    """Origins and leads in order of time: all at the horizon, and twice as many among shorter leads."""
    rng = np.random.default_rng(0)  # a fixed thinning, the same for every forecaster
    origins, leads = [], []
    for lead in range(1, task.steps + 1):
        kept = part(lead)
        if lead < task.steps:
            kept = kept[rng.random(len(kept)) < 2 / (task.steps - 1)]
        origins.append(kept)
        leads.append(np.full_like(kept, lead))
    pairs = np.array([np.concatenate(origins), np.concatenate(leads)])
    pairs = pairs[:, rng.permutation(pairs.shape[1])[:most]]
    pairs = pairs[:, np.lexsort(pairs[::-1])]
    return pairs[0], pairs[1]
