"""The report's tables, before they are set for the terminal, the page, Markdown or LaTeX."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vecsim.experiment.results import Results
from vecsim.experiment.statistics import NO_DIFFERENCE, TOO_FEW
from vecsim.report import points
from vecsim.report.measures import FINISHED, MOST_DECIMALS, Measure, decimals, measures, number


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    value: float = math.nan  # in the column's unit; names that are quantities have one too, for sorting
    margin: float = math.nan
    margin_text: str = ""
    verdict: str = ""
    best: bool = False

    @property
    def detected(self) -> bool:
        return self.verdict not in ("", NO_DIFFERENCE, TOO_FEW)

    @property
    def bold(self) -> bool:
        return self.best or self.detected

    def __str__(self) -> str:
        return f"{self.text} ± {self.margin_text}" if self.margin_text else self.text


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    measure: Measure | None = None

    @property
    def width(self) -> int:
        """In letters, with the heading broken between words."""
        return max(map(len, [*self.heading.split(), *map(str, self.cells)]))


@dataclass(frozen=True)
class Sheet:
    name: str
    caption: str
    names: list[Column]  # the swept keys, then the method
    numbers: list[Column]

    @property
    def columns(self) -> list[Column]:
        return self.names + self.numbers

    @property
    def length(self) -> int:
        return len(self.names[-1].cells)

    @property
    def full_caption(self) -> str:
        """With what bold type means."""
        cells = [cell for column in self.numbers for cell in column.cells]
        if any(cell.detected for cell in cells):
            return f"{self.caption} Detectable differences are in bold."
        return self.caption + (" The best means are in bold." if any(cell.best for cell in cells) else "")

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return zip(*(column.cells for column in self.columns), strict=True)

    def head(self, rows: int) -> "Sheet":
        def cut(columns: list[Column]) -> list[Column]:
            return [replace(column, cells=column.cells[:rows]) for column in columns]

        return replace(self, names=cut(self.names), numbers=cut(self.numbers))

    def blocks(self, letters: int) -> list["Sheet"]:
        """Sheets whose numbers fit into so many letters. Each with a latency has the finished share too."""
        finished = [each for each in self.numbers if each.measure and each.measure.name == FINISHED.name]

        def completed(columns: list[Column]) -> list[Column]:
            lacking = any(each.measure and each.measure.is_latency for each in columns)
            return columns + [each for each in finished if lacking and each not in columns]

        groups: list[list[Column]] = [[]]
        for column in self.numbers:
            if groups[-1] and sum(each.width + 2 for each in completed([*groups[-1], column])) > letters:
                groups.append([])
            groups[-1].append(column)
        return [replace(self, numbers=completed(group)) for group in groups]


def sheets(results: Results) -> list[Sheet]:
    return [summary(results)] + ([differences(results)] if len(results.differences) else [])


def summary(results: Results) -> Sheet:
    rows = results.summary
    by_point = [rows[key] for key in results.swept] or np.zeros(len(rows))
    numbers = []
    for each in measures(results, results.metrics):
        means = each.means(rows)
        grouped = pd.Series(means, rows.index).groupby(by_point, dropna=False, observed=True)
        low, high = grouped.transform("min").to_numpy(), grouped.transform("max").to_numpy()
        # The lowest latency may belong to the method that rejects most, so it is never marked as best.
        ranked = each.metric.better is not None and not each.is_latency
        best = (means == (high if each.metric.better == "higher" else low)) & (low < high) & ranked
        cells = _cells(means, each.margins(rows), small_counts=each.metric.better == "lower")
        marked = [replace(cell, best=True) if top else cell for cell, top in zip(cells, best, strict=True)]
        numbers.append(Column(each.heading, marked, each))
    return Sheet("summary", _summary_caption(rows["replications"]), _names(results, rows), numbers)


def _summary_caption(replications: pd.Series) -> str:
    fewest, most = replications.min(), replications.max()
    if most == 1:
        return "One replication, so no intervals."
    count = most if fewest == most else f"{fewest} to {most}"
    return f"Means over {count} replications, ± the half-width of the 95% interval."


def differences(results: Results) -> Sheet:
    keys = [*results.swept, results.method]
    rows = results.differences[keys].drop_duplicates()
    numbers = []
    for each in measures(results, results.metrics):
        found = rows.merge(results.differences[results.differences["metric"] == each.name], "left", keys)
        cells = _cells(each.scaled(found["difference"]), margins(each, found), signed=True)
        verdicts = found["verdict"].fillna("")
        judged = [replace(cell, verdict=verdict) for cell, verdict in zip(cells, verdicts, strict=True)]
        numbers.append(Column(each.heading, judged, each))
    intervals = f"± the half-width of the 95% interval ({method(results)})"
    caption = f"Differences from {results.baseline}, {intervals if tested(results) else 'not tested'}."
    return Sheet("differences", caption, _names(results, rows), numbers)


def tested(results: Results) -> bool:
    """Whether any difference has an interval."""
    return bool((results.differences["verdict"] != TOO_FEW).any())


def margins(measure: Measure, rows: pd.DataFrame) -> np.ndarray:
    """Half-widths of the intervals in rows of the differences."""
    return measure.scaled(rows["high"] - rows["low"]) / 2


def method(results: Results) -> str:
    """How the intervals of the differences were made."""
    paired = results.differences["paired"]
    pairing = "paired" if paired.all() else "paired where seeds match" if paired.any() else "unpaired"
    return f"{pairing}, corrected for many comparisons"


def _names(results: Results, rows: pd.DataFrame) -> list[Column]:
    columns = []
    for key in results.swept:
        x = points.axis(results, key)
        values: Sequence[float] = list(x.place(rows[key])) if x.numeric else [math.nan] * len(rows)
        columns.append(Column(key, [Cell(str(text), at) for text, at in zip(rows[key], values, strict=True)]))
    return [*columns, Column(results.method.capitalize(), [Cell(str(name)) for name in rows[results.method]])]


def _cells(
    means: np.ndarray, margins: np.ndarray, *, signed: bool = False, small_counts: bool = False
) -> list[Cell]:
    digits = 2 if signed else 3
    usual = decimals(means, margins, digits)
    if small_counts and (means > 0).any():  # the best errors must be told apart, however large the others
        usual = max(usual, min(usual + 1, decimals(np.array([means[means > 0].min()]), margins[:0])))
    cells = []
    for mean, margin in zip(means.tolist(), margins.tolist(), strict=True):
        places, size = usual, max(abs(mean), margin) * 10**usual
        if 0 < size < 9.5:  # far below the rest of its column, it would be shown as 0
            places = min(usual + 1 - math.floor(math.log10(size)), MOST_DECIMALS)
        elif size >= 1e4:  # far above, it would get digits of noise
            places = min(usual, decimals(np.array([mean]), np.array([margin]), digits))
        interval = number(margin, places) if margin >= 0 else ""
        cells.append(Cell(number(mean, places, signed=signed), mean, margin, interval))
    return cells


def printable(text: str) -> str:
    """Text on one line, with no character that a terminal or a typesetter would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
