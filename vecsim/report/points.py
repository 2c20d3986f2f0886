"""The points of a sweep: how they are named, placed on an axis, and chosen where not all can be drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from vecsim.experiment.results import Results
from vecsim.model.units import to_si

Point = Mapping[str, Any]  # swept key -> value as written
T = TypeVar("T")


def every(results: Results, keys: Sequence[str] | None = None) -> list[Point]:
    """The distinct values of some swept keys, all by default. With no key there is one, empty, point."""
    keys = list(results.swept if keys is None else keys)
    return results.summary[keys].drop_duplicates().to_dict("records") if keys else [{}]


def at(table: pd.DataFrame, point: Point) -> pd.DataFrame:
    """The rows of a table that belong to a point."""
    for key, value in point.items() if len(table) else ():
        table = table[table[key].isna() if pd.isna(value) else table[key] == value]
    return table


def first_point(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    return at(table, every(results)[0])


def describe(point: Point, separator: str = ", ") -> str:
    return separator.join(f"{key} = {value}" for key, value in point.items())


def note(results: Results) -> str:
    """The end of the caption of a figure that shows the first point only."""
    return f" At the first point of the sweep: {describe(every(results)[0])}." if results.swept else ""


def note_of_few(results: Results, chosen: Sequence[Point]) -> str:
    """The end of the caption of a figure that may leave points out."""
    total = len(every(results))
    return f" Of the sweep's {total} points, {len(chosen)} are shown." if len(chosen) < total else ""


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spaced from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(place)] for place in places]


@dataclass(frozen=True)
class KeyAxis:
    """A swept key as an axis. Values that are not quantities of one kind stand at 0, 1, 2 and so on."""

    key: str
    label: str
    places: dict[str, float]  # by the value's text
    numeric: bool

    def place(self, values: pd.Series) -> np.ndarray:
        return np.array([self.places[str(value)] for value in values])

    @property
    def logarithmic(self) -> bool:
        """Whether the values are spread more evenly by ratio than by difference, over a wide range."""
        values = np.sort(list(self.places.values()))
        if not self.numeric or len(values) < 3 or values[0] <= 0 or values[-1] < 20 * values[0]:
            return False
        steps, ratios = np.diff(values), np.diff(np.log(values))
        return bool(ratios.max() / ratios.sum() < steps.max() / steps.sum())


def axis(results: Results, key: str) -> KeyAxis:
    texts = [str(value) for value in results.summary[key].drop_duplicates()]
    quantities = [quantity for text in texts if (quantity := to_si(text))]
    if len({value for value, _ in quantities}) < len(texts) or len({kind for _, kind in quantities}) > 1:
        return KeyAxis(key, key, {text: float(place) for place, text in enumerate(texts)}, numeric=False)
    numbers, units = zip(*map(_split, texts), strict=True)
    unit = units[0]
    if len(set(units)) > 1:  # such as 500 ms and 1 s: all are given in the first one's unit
        one, _ = to_si(f"1 {unit}") or (1.0, "")
        values = np.array([value for value, _ in quantities])
        numbers = tuple(1 + 10 * np.log10(values / one) if unit.startswith("dB") else values / one)
    label = f"{key} ({'1' if unit.startswith('/') else ''}{unit})" if unit else key
    return KeyAxis(key, label, dict(zip(texts, numbers, strict=True)), numeric=True)


def _split(quantity: str) -> tuple[float, str]:
    text = quantity.strip()
    unit = text.lstrip("+-0123456789.eE")
    return float(text.removesuffix(unit)), unit.strip()


def main_axis(results: Results) -> KeyAxis:
    """The key that curves are drawn against: the numeric one with the most values, if there is one."""
    axes = (axis(results, key) for key in results.swept)
    return max(axes, key=lambda each: (len(each.places) > 1, each.numeric, len(each.places)))


def across(results: Results, key: str) -> list[Point]:
    """The combinations of the other keys. One that is zipped with this key moves with it, so is left out."""
    counts = results.summary.groupby(key, dropna=False, observed=True)
    others = [other for other in results.swept if other != key]
    return every(results, [other for other in others if counts[other].nunique(dropna=False).max() > 1])


def along(results: Results, most: int) -> list[Point]:
    """A few whole points along the main axis, with the other keys at their first values."""
    if not results.swept:
        return [{}]
    x = main_axis(results)
    rows = at(results.summary, across(results, x.key)[0])[list(results.swept)].drop_duplicates()
    return spread(rows.iloc[np.argsort(x.place(rows[x.key]))].to_dict("records"), most)
