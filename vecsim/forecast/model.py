"""A fitted forecaster with its intervals. A run scores the very arrays that `vecsim train` saves."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from threadpoolctl import threadpool_limits

from vecsim.errors import InputError
from vecsim.forecast import intervals
from vecsim.forecast.fitted import UNSAVED, Fitted, Predictor, Progress
from vecsim.forecast.registry import FORECASTERS, function, options_of
from vecsim.forecast.series import Series, duration
from vecsim.forecast.task import MAX_STEPS, Task
from vecsim.learning import weights
from vecsim.model.arrays import Floats, Ints
from vecsim.model.streams import Streams
from vecsim.scenario.forecast import ForecastSettings, MeterFile, Source
from vecsim.scenario.settings import Method

PURPOSE = "a forecaster"


class Card(BaseModel):
    """What a saved model says of itself."""

    forecaster: str
    series: str
    step_s: float = Field(gt=0)
    steps: int = Field(ge=1, le=MAX_STEPS)
    leads: list[int] = Field(min_length=1)
    interval: float = Field(gt=0, lt=1)
    last_seen: str = Field(pattern=r"^\d{4}-\d\d-\d\dT[\d:.]+$")  # the time of validation's last reading
    last_reading: float
    never_negative: bool
    validation_mae: float
    choices: dict[str, int | float | str]
    look_back: int
    extras: list[str]
    reading: dict[str, Any]  # how the series was read, paths apart
    reading_extras: list[dict[str, Any]]


@dataclass(frozen=True)
class Forecasts:
    """Made at some origins for one lead. `truth` is NaN where there is no reading."""

    truth: Floats
    forecast: Floats
    half_width: Floats
    floor: Floats
    factor: Floats

    @property
    def low(self) -> Floats:
        return np.maximum(self.forecast - self.half_width * self.factor, self.floor)

    @property
    def high(self) -> Floats:
        return self.forecast + self.half_width * self.factor


class Model:
    def __init__(self, saved: weights.Weights) -> None:
        self.saved = saved
        try:
            self.card = Card.model_validate(saved.metadata)
            if self.card.forecaster not in FORECASTERS:
                raise InputError(f"{saved.path} holds the unknown forecaster '{self.card.forecaster}'")
            self._predict: Predictor = function(FORECASTERS[self.card.forecaster].predictor)(saved)
        except ValidationError as errors:
            key = ".".join(map(str, errors.errors()[0]["loc"]))
            raise InputError(f"{saved.path} is damaged: its '{key}' is missing or wrong") from None
        self._half_widths = saved.array("half_widths", len(self.card.leads), 24)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(weights.load(path, PURPOSE))

    def save(self, path: Path) -> None:
        weights.save(path, PURPOSE, self.saved.arrays, self.saved.metadata)

    def check_fits(self, series: Series) -> None:
        if series.step_s != self.card.step_s:
            raise InputError(
                f"{self.saved.path.name} was trained on readings {duration(self.card.step_s)} apart, "
                f"and these are {duration(series.step_s)} apart"
            )
        if missing := [f"'{name}'" for name in self.card.extras if name not in series.extras]:
            raise InputError(f"{self.saved.path.name} also needs {', '.join(missing)}, as in training")

    def may_have_seen(self, series: Series, index: int) -> bool:
        """Whether it was fitted up to this point or later, unless on what is plainly another series."""
        last = round(
            (np.datetime64(self.card.last_seen) - series.start) / np.timedelta64(1, "s") / series.step_s
        )
        if last < index:
            return False
        return (
            series.values[last] == self.card.last_reading
            if last < len(series)
            else series.name == self.card.series
        )

    def forecast(self, series: Series, origins: Ints, lead: int) -> Forecasts:
        """From real readings, in order of time. Each interval learns from the origins before its own."""
        targets = origins + lead
        truth = np.where(targets < len(series), series.values.take(targets, mode="clip"), np.nan)
        floor = _floor(series, origins, self.card.never_negative)
        forecast = np.maximum(self._predict(series, origins, lead), floor)
        by_hour = np.array([np.interp(lead, self.card.leads, column) for column in self._half_widths.T])
        half_width = by_hour[series.hours(targets)]
        factor = intervals.factors(origins, lead, np.abs(truth - forecast), half_width, self.card.interval)
        return Forecasts(truth, forecast, half_width, floor, factor)


def _floor(series: Series, origins: Ints, never_negative: bool) -> Floats:
    """0 until the first negative reading, as when a building gets solar panels."""
    negative = series.values < 0
    first = negative.argmax() if negative.any() else len(series)
    return np.where(never_negative & (origins < first), 0.0, -np.inf)


def fit(
    task: Task, settings: ForecastSettings, method: Method, streams: Streams, progress: Progress
) -> tuple[Model, Fitted]:
    series, options, forecaster = task.series, options_of(method), FORECASTERS[method.name]
    fitted: Fitted = forecaster.fitter()(task, options, streams, progress)
    facts = fitted.facts | {"steps": task.steps}
    predict = function(forecaster.predictor)(weights.Weights(UNSAVED, fitted.arrays, facts))
    never_negative, widths = bool(np.nanmin(series.values) >= 0), []
    for lead in task.leads.tolist():
        origins = task.validation(lead)
        forecast = np.maximum(predict(series, origins, lead), _floor(series, origins, never_negative))
        errors = np.abs(forecast - series.values[origins + lead])
        usual_change = float(np.nanmean(np.abs(series.values[lead:] - series.values[:-lead])))
        hours = series.hours(origins + lead)
        widths.append(intervals.half_widths(errors, hours, settings.interval, usual_change))
    card = Card(
        forecaster=method.name,
        series=series.name,
        step_s=series.step_s,
        steps=task.steps,
        leads=task.leads.tolist(),
        interval=settings.interval,
        last_seen=str(series.time(series.last)),
        last_reading=series.values[series.last],
        never_negative=never_negative,
        validation_mae=errors.mean(),
        choices=fitted.choices,
        look_back=fitted.look_back,
        extras=list(fitted.extras),
        reading=_how_read(settings.series),
        reading_extras=list(map(_how_read, settings.series.extras)),
    )
    arrays = fitted.arrays | {"half_widths": np.array(widths)}
    return Model(weights.Weights(UNSAVED, arrays, facts | card.model_dump())), fitted


def _how_read(source: Source | MeterFile) -> dict[str, Any]:
    left_out = ("file", "results", "extras", "columns", "simulated")
    return {key: getattr(source, key) for key in sorted(source.model_fields_set) if key not in left_out}


@contextmanager
def one_thread(fitting: Method | None) -> Iterator[None]:
    """Sums are then made in one order, so a result does not depend on how many workers share the machine."""
    if fitting:
        FORECASTERS[fitting.name].fitter()  # a library's threads can be limited only once it is loaded
    torch = sys.modules.get("torch")
    threads = torch.get_num_threads() if torch else 1
    try:
        with threadpool_limits(1):
            if torch:
                torch.set_num_threads(1)
            yield
    finally:
        if torch:
            torch.set_num_threads(threads)
