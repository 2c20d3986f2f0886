"""A series split by time into training, validation and test parts, and a horizon in steps."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vecsim.errors import SettingError
from vecsim.forecast.series import Series, duration, far_out
from vecsim.model.arrays import Ints
from vecsim.scenario.forecast import MAX_EXTRAS, ForecastSettings

MAX_STEPS = 1440
MOST_LEADS = 12
FEWEST = {"training": 40, "validation": 10, "test": 10}


@dataclass(frozen=True)
class Task:
    """What a forecaster is fitted to. The series ends with validation, so the test part cannot leak."""

    series: Series
    steps: int
    training_end: int

    @classmethod
    def of(cls, series: Series, settings: ForecastSettings) -> Self:
        """Raises if the series is too short for the split, or gives nothing to learn."""
        split = settings.split
        end = round(len(series) * (1 - split.test))
        known = replace(  # one glitch of the meter would ruin every scale
            series,
            values=np.where(far_out(series.values[:end]), np.nan, series.values[:end]),
            extras={name: extra[:end] for name, extra in series.extras.items()},
        )
        training_end = round(len(series) * (1 - split.test - split.validation))
        task = cls(known, _steps(series, settings.horizon), training_end)
        task._check(series)
        return task

    @property
    def leads(self) -> Ints:
        """The leads that are scored: every one of a short horizon, and ever sparser ones of a long one."""
        if self.steps <= MOST_LEADS:
            return np.arange(1, self.steps + 1)
        return np.unique(np.round(np.geomspace(1, self.steps, MOST_LEADS))).astype(np.int64)

    def training(self, lead: int) -> Ints:
        return self.series.origins(0, self.training_end, lead)

    def validation(self, lead: int) -> Ints:
        return self.series.origins(self.training_end - lead, len(self.series), lead)

    def test(self, whole: Series, lead: int) -> Ints:
        """None lies before the end of validation, whose every reading went into choosing the model."""
        return whole.origins(len(self.series) - 1, len(whole), lead)

    def _check(self, whole: Series) -> None:
        parts = {"training": self.training, "validation": self.validation}
        if len(whole) > len(self.series):
            parts["test"] = lambda lead: self.test(whole, lead)
        for part, origins in parts.items():
            count, lead = min((len(origins(lead)), -lead) for lead in range(1, self.steps + 1))
            if count < FEWEST[part]:
                raise SettingError(
                    "series",
                    f"too short or too full of gaps: of {np.isfinite(whole.values).sum()} readings, the "
                    f"{part} part has {count} pairs {duration(-lead * whole.step_s)} apart and needs "
                    f"{FEWEST[part]}; give more readings, a shorter horizon or another split",
                )
        training = whole.values[: self.training_end]
        if np.nanmin(training) == np.nanmax(training):
            raise SettingError(
                "series",
                f"'{whole.name}' is constant at {np.nanmin(training):g} throughout the training part "
                f"(up to {whole.stamp(self.training_end - 1)}), so there is nothing to learn",
            )
        if len(whole.extras) > MAX_EXTRAS:
            problem = f"{len(whole.extras)} other columns are too many: name up to {MAX_EXTRAS} in 'columns'"
            raise SettingError("series", problem)


def _steps(series: Series, horizon_s: float | None) -> int:
    steps, step = (horizon_s or series.step_s) / series.step_s, duration(series.step_s)
    if round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
        nearest = duration(max(1, round(steps)) * series.step_s)
        raise SettingError(
            "horizon", f"the readings are {step} apart: give a multiple of that, such as {nearest}"
        )
    if round(steps) > MAX_STEPS:
        raise SettingError("horizon", f"is {steps:.0f} steps of {step}, and the limit is {MAX_STEPS}")
    return round(steps)
