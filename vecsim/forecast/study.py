"""The load forecasting study: fit on the training part, choose on validation, score on the test part."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from vecsim.errors import SettingError
from vecsim.forecast.fitted import Fitted
from vecsim.forecast.model import Model, fit, one_thread
from vecsim.forecast.registry import FORECASTERS, SavedModel, options_of
from vecsim.forecast.scoring import score
from vecsim.forecast.series import Series, duration
from vecsim.forecast.sources import read_series
from vecsim.forecast.task import Task
from vecsim.scenario.forecast import ForecastSettings
from vecsim.scenario.settings import Method
from vecsim.study import Job, Metric, Run

METHOD = "forecaster"
METRICS = (
    Metric("mae", "MAE", better="lower"),
    Metric("rmse", "RMSE", better="lower"),
    Metric("mape", "MAPE", "%", "lower"),
    Metric("coverage", "Interval coverage", "share"),
    Metric("interval_width", "Interval width", better="lower"),
)


def catalogue() -> dict[str, dict[str, str]]:
    return {"Forecasters": {name: forecaster.line for name, forecaster in FORECASTERS.items()}}


def prepare(points: Sequence[ForecastSettings]) -> list[ForecastSettings]:
    read = cache(read_series)
    for settings in points:
        series = read(settings.series)
        task = Task.of(series, settings)
        for method in settings.methods:
            _saved_model(method, series, task, settings)
    return list(points)


def describe(settings: ForecastSettings) -> dict[str, str]:
    series = read_series(settings.series)
    task = Task.of(series, settings)
    ends = (0, task.training_end, len(task.series), len(series))
    readings = np.isfinite(series.values).sum()
    facts = {
        "series": f"{series.name}, {readings:,} readings {duration(series.step_s)} apart",
        "other features": ", ".join(series.extras) or "none",
        "horizon": f"{duration(task.steps * series.step_s)} ({task.steps} x {duration(series.step_s)})",
    }
    for part, start, end in zip(("training", "validation", "test"), ends, ends[1:], strict=False):
        facts[part] = f"{series.stamp(start)} to {series.stamp(end - 1)}" if end > start else "none"
    return facts | ({"notes": " ".join(series.notes)} if series.notes else {})


def warm_up(job: Job) -> None:
    if "weights" not in job.method.options:
        FORECASTERS[job.method.name].fitter()


def run(job: Job) -> Run:
    series = read_series(job.settings.series)
    task = Task.of(series, job.settings)
    if len(task.series) == len(series):
        raise SettingError("split.test", "leaves nothing to score on; only `vecsim train` does without")
    model, fitted = _saved_model(job.method, series, task, job.settings), Fitted()
    with one_thread(None if model else job.method):
        if model is None:
            model, fitted = fit(task, job.settings, job.method, job.streams, lambda _: None)
        row, tables = score(model, task, series)

    choices = model.card.choices
    tables |= fitted.tables | {
        "choices": {"setting": list(choices), "value": list(map(str, choices.values()))}
    }
    tables["series"] = {"name": [series.name], "step_s": [series.step_s], "interval": [model.card.interval]}
    if job.replication:
        tables = {name: table for name, table in tables.items() if name not in ("forecasts", "samples")}
    return Run(row, tables, (*series.notes, *fitted.warnings))


def _saved_model(method: Method, series: Series, task: Task, settings: ForecastSettings) -> Model | None:
    """The model that a method's `weights` name, if any. Checks the method's options in any case."""
    options = options_of(method)
    if not isinstance(options, SavedModel):
        return None
    model = Model.load(options.weights)
    model.check_fits(task.series)
    card, key = model.card, ("forecasters", method.label, "weights")
    if card.forecaster != method.name:
        raise SettingError(key, f"this is a model of {card.forecaster}, not of {method.name}")
    if card.steps < task.steps:
        raise SettingError(key, f"this model sees only {duration(card.steps * card.step_s)} ahead")
    if card.interval != settings.interval:
        raise SettingError(key, f"this model's intervals hold {card.interval:.0%}: set 'interval' to that")
    if model.may_have_seen(series, len(task.series)):
        raise SettingError(
            key,
            f"this model has seen '{card.series}' up to {card.last_seen[:16].replace('T', ' ')}, "
            f"but the test part begins at {series.stamp(len(task.series))}",
        )
    return model
