"""The built-in forecasters by name. Their code is imported when it is needed, since torch is slow to load."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vecsim.errors import SettingError, require, suggest
from vecsim.forecast.options import DgqlOptions, DqnOptions, PaperOptions, TableOptions
from vecsim.scenario.settings import InputFile, Method, Section


class SavedModel(Section):
    weights: InputFile
    """A model from `vecsim train`, to be scored in place of a new one."""


@dataclass(frozen=True)
class Forecaster:
    line: str
    fit: str  # module:function of (task, options, streams, progress), which gives a `Fitted`
    predictor: str  # module:function of the saved weights, which gives a `Predictor`
    options: type[Section] = Section
    library: str | None = None  # needed to fit it, never to forecast

    def fitter(self) -> Any:
        if self.library:
            require(self.library, "learn")
        return function(self.fit)


FORECASTERS = {
    "dgql": Forecaster(
        "Q networks on changes, lags and the calendar; generated samples where they help",
        "dgql_training:fit", "dgql:predictor", DgqlOptions, "torch",
    ),
    "dqn": Forecaster(
        "dgql without generated samples", "dgql_training:fit_dqn", "dgql:predictor", DqnOptions, "torch"
    ),
    "dgql-paper": Forecaster(
        "DGQL as published: the last readings in, a level out, a GAN and an R-RU",
        "paper_training:fit", "paper:network_predictor", PaperOptions, "torch",
    ),
    "gql": Forecaster(
        "dgql-paper with a Q table", "paper_training:fit", "paper:table_predictor", TableOptions, "torch"
    ),
    "persistence": Forecaster("The last reading", "baselines:fit_persistence", "baselines:persistence"),
    "seasonal": Forecaster(
        "The reading a day or a week before", "baselines:fit_seasonal", "baselines:seasonal"
    ),
    "ridge": Forecaster(
        "Ridge regression on dgql's features",
        "baselines:fit_ridge", "baselines:ridge", library="sklearn.linear_model",
    ),
    "boosting": Forecaster(
        "Gradient-boosted trees on dgql's features",
        "boosting:fit", "boosting:predictor", library="sklearn.ensemble",
    ),
}  # fmt: skip


def function(name: str) -> Any:
    return pkgutil.resolve_name(f"vecsim.forecast.{name}")


def options_of(method: Method) -> Section:
    """Raises for an unknown forecaster or option."""
    if method.file or method.name not in FORECASTERS:
        problem = f"unknown forecaster '{method.name}'; {suggest(method.name, FORECASTERS)}"
        raise SettingError(("forecasters", method.label), problem)
    saved = isinstance(method.options.get("weights"), Path)
    return method.parse_options(SavedModel if saved else FORECASTERS[method.name].options, "forecasters")
