"""`vecsim forecast`: the values that follow a file's last reading, from a saved model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vecsim.errors import InputError, SettingError
from vecsim.forecast.model import Card, Model
from vecsim.forecast.series import DAY_S, Series, duration
from vecsim.forecast.sources import read_series
from vecsim.scenario.forecast import Source
from vecsim.scenario.settings import validate

ADAPTED_OVER = 2000  # the latest readings whose misses adjust the intervals
ADAPTED_HORIZONS = 20  # or so many horizons, if that is more: a miss is known a horizon late
RESULTS_KEYS = ("quantity", "rsu", "scheduler", "point")


@dataclass(frozen=True)
class Outlook:
    table: pd.DataFrame
    """A row for each step up to the horizon: time, forecast, low, high."""
    warnings: tuple[str, ...]


def forecast(
    model: Path,
    file: Path,
    *,
    time: str | int | None = None,
    value: str | int | None = None,
    dates: str = "auto",
    extras: Sequence[Path] = (),
) -> Outlook:
    """`file` is a meter file or a results folder. What is not said of it is taken to be as in training."""
    fitted = Model.load(Path(model))
    card = fitted.card
    given = {"time": time, "value": value, "dates": None if dates == "auto" else dates}
    series = read_series(_source(card, Path(file), given, extras))
    fitted.check_fits(series)

    real = np.flatnonzero(np.isfinite(series.values))
    needed = min(card.look_back, max(24, round(DAY_S / card.step_s))) + 1
    if len(real) < needed:
        raise InputError(f"{file} is too short: it has {len(real)} readings, and the model needs {needed}")
    # Errors on readings that the model was fitted to would make the intervals too narrow.
    unseen = real[series.time(real) >= np.datetime64(card.last_seen)]
    recent = unseen[-max(ADAPTED_OVER, ADAPTED_HORIZONS * card.steps) :] if unseen.size else real[-1:]
    factors = [fitted.forecast(series, recent, lead).factor[-1] for lead in card.leads]

    leads, rows = np.arange(card.steps) + 1, []
    for lead, factor in zip(leads.tolist(), np.interp(leads, card.leads, factors), strict=True):
        made = replace(fitted.forecast(series, real[-1:], lead), factor=np.array([factor]))
        rows.append((made.forecast[0], made.low[0], made.high[0]))
    table = pd.DataFrame(rows, columns=["forecast", "low", "high"])
    table.insert(0, "time", series.time(real[-1] + leads))
    return Outlook(table, (*series.notes, *_warnings(card, series)))


def _source(card: Card, file: Path, given: dict[str, Any], extras: Sequence[Path]) -> Source:
    if len(extras) != len(card.reading_extras):
        raise InputError(
            f"training had {len(card.reading_extras)} extra files, and {len(extras)} are given: "
            "name each with --extra, in the order of training"
        )
    folder = file.is_dir()
    data = {key: value for key, value in card.reading.items() if (key in RESULTS_KEYS) == folder}
    data |= {key: value for key, value in given.items() if value is not None}
    data["results" if folder else "file"] = file
    data["extras"] = [how | {"file": path} for how, path in zip(card.reading_extras, extras, strict=True)]
    try:
        return validate(Source, data)
    except SettingError as error:
        raise InputError(error.problem if error.key[-1:] == ("file",) else str(error)) from None


def _warnings(card: Card, series: Series) -> Iterator[str]:
    last = series.last
    if series.name.casefold() != card.series.casefold():
        yield f"the model was trained on '{card.series}', and this is '{series.name}'"
    if last < card.look_back:
        have, uses = (duration(steps * card.step_s) for steps in (last, card.look_back))
        yield f"the model looks back {uses} and the readings span {have}, so expect larger errors"
    for name in card.extras:
        if np.isnan(series.extras[name][last]):
            yield f"'{name}' has no recent reading, so its training mean stands in"
