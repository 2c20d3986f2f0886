"""Metrics as a reader sees them: in handy units, to the digits that the intervals support."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vecsim.errors import InputError, suggest
from vecsim.experiment.results import Results
from vecsim.model.outcome import STAGES
from vecsim.study import Metric

FINISHED = Metric("finished", "Finished", "share", "higher")
BOUND = "utility_bound"
MOST_DECIMALS = 9
_OF_FINISHED_TASKS = ("latency_", *(f"{stage}_s" for stage in STAGES))


@dataclass(frozen=True)
class Measure:
    """A metric with the unit in which it is shown."""

    metric: Metric
    unit: str
    factor: float

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def heading(self) -> str:
        return f"{self.metric.label} ({self.unit})" if self.unit else self.metric.label

    @property
    def noun(self) -> str:
        """The label within a sentence. Abbreviations keep their capitals."""
        label = "On-time share" if self.name == "on_time" else self.metric.label
        return label[:1].lower() + label[1:] if label[1:2].islower() else label

    @property
    def is_latency(self) -> bool:
        return self.name.startswith(_OF_FINISHED_TASKS)

    @property
    def unbounded(self) -> bool:
        """Costs can run away, and then need a logarithmic axis. Scores and shares cannot."""
        return self.metric.better != "higher" and self.name != BOUND

    def means(self, rows: pd.DataFrame) -> np.ndarray:
        return self.scaled(rows[self.name])

    def margins(self, rows: pd.DataFrame) -> np.ndarray:
        """Half-widths of the 95% intervals, from rows of the summary."""
        return self.scaled(rows[f"{self.name}_ci95"])

    def scaled(self, values: pd.Series) -> np.ndarray:
        """Values in the shown unit. Those that are not finite become NaN, which is never drawn."""
        shown = values.to_numpy(float) * self.factor
        return np.where(np.isfinite(shown), shown, np.nan)


def measure(results: Results, metric: Metric | str) -> Measure:
    """Any numeric column of the runs. Times share one unit in a whole report, and so do energies."""
    if isinstance(metric, str):
        metric = _named(results, metric)
    if metric.unit == "share":
        return Measure(metric, "%", 100)
    if metric.unit in ("s", "J"):
        alike = [each.name for each in results.metrics if each.unit == metric.unit]
        means = results.summary[alike].to_numpy(float)
        means = means[np.isfinite(means)]
        if means.size and 0 < means.max() < (2 if metric.unit == "s" else 0.2):
            return Measure(metric, f"m{metric.unit}", 1e3)
    return Measure(metric, metric.unit, 1)


def _named(results: Results, name: str) -> Metric:
    columns = [column for column in results.summary if f"{column}_ci95" in results.summary]
    if name not in columns:
        raise InputError(f"these results have no metric '{name}'; {suggest(name, columns)}")
    known = {metric.name: metric for metric in (FINISHED, *results.metrics)}
    stem, _, ending = name.rpartition("_")
    unit = {"s": "s", "j": "J", "ms": "ms"}.get(ending, "")
    return known.get(name, Metric(name, (stem if unit else name).replace("_", " ").capitalize(), unit))


def measures(results: Results, metrics: Iterable[Metric | str]) -> list[Measure]:
    """The metrics, with the finished share after the latencies: rejecting must not look fast."""
    chosen = [measure(results, metric) for metric in metrics]
    if FINISHED.name not in results.summary or not any(each.is_latency for each in chosen):
        return chosen
    chosen = [each for each in chosen if each.name != FINISHED.name]
    last = max(place for place, each in enumerate(chosen) if each.is_latency)
    return [*chosen[: last + 1], measure(results, FINISHED.name), *chosen[last + 1 :]]


def decimals(means: np.ndarray, margins: np.ndarray, digits: int = 3) -> int:
    """For a column: so many digits of its typical value, and up to two more where intervals are narrow."""
    sizes = np.abs(means[np.isfinite(means) & (means != 0)])
    if not sizes.size:
        return 0
    lead = math.ceil(math.log10(max(np.median(sizes), sizes.max() / 1e3))) - 1  # 100.0 goes with 99.9
    widths = margins[margins > 0]
    wanted = -math.floor(math.log10(np.median(widths) / 2)) if widths.size else 0
    return min(max(0, digits - 1 - lead, min(wanted, digits + 1 - lead)), MOST_DECIMALS)


def rounded(mean: float, margin: float = math.nan, *, signed: bool = False) -> str:
    """One value on its own, with its interval if it has one."""
    places = decimals(np.array([mean]), np.array([margin]), 2 if signed else 3)
    return number(mean, places, signed=signed) + (f" ± {number(margin, places)}" if margin >= 0 else "")


def number(value: float, places: int, *, signed: bool = False) -> str:
    if not math.isfinite(value):
        return "n/a"
    sign = "+" if signed and round(value, places) else ""
    return f"{value:{sign}z.{places}f}" if abs(value) < 1e10 else f"{value:{sign}.3g}"
