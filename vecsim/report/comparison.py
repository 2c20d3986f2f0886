"""Figures for any study: each method's mean with its interval, and its difference from the baseline."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from vecsim.experiment.results import Results
from vecsim.report import sheets, style
from vecsim.report.measures import BOUND, Measure

BOUND_LINE: style.Paint = {"color": "#a8aeb7", "linewidth": 2.6, "zorder": 1.8}  # like no method's line


def bound_key(results: Results, shown: Sequence[Measure]) -> list[tuple[str, Artist]]:
    """The legend's entry for the upper bound, if a figure of these measures has it."""
    return [("upper bound", Line2D([], [], **BOUND_LINE))] if any(bounded(results, m) for m in shown) else []


def bounded(results: Results, measure: Measure) -> bool:
    return measure.name == "utility" and BOUND in results.summary and results.summary[BOUND].notna().any()


def rows_height_in(methods: int) -> float:
    return 0.75 + 0.25 * max(methods, 2)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Make the vertical axis a list of methods, the first on top."""
    axes.set_yticks(range(len(names)), [style.folded(name, 26) for name in names])
    for label in axes.get_yticklabels():
        label.set_linespacing(0.95)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))


def dots(axes: Axes, looks: Sequence[style.Look], means: np.ndarray, margins: np.ndarray) -> None:
    """A marker with whiskers in each row."""
    colours = [look.colour for look in looks]
    axes.hlines(range(len(looks)), means - margins, means + margins, colours, linewidth=1.6, gid="intervals")
    for row, (look, mean) in enumerate(zip(looks, means, strict=True)):
        axes.plot([mean], [row], **look.point, gid="mean", zorder=3)


def interval_panel(axes: Axes, results: Results, rows: pd.DataFrame, measure: Measure) -> None:
    """The means in some rows of the summary, all of one point."""
    looks = style.looks(results.methods)
    names = list(rows[results.method])
    dots(axes, [looks[name] for name in names], measure.means(rows), measure.margins(rows))
    if bounded(results, measure):
        axes.axvline(rows[BOUND].max(), **BOUND_LINE, gid="bound")
    name_rows(axes, names)
    if len(names) == 1:  # with nothing to set it against, a mean is best seen from zero
        axes.update_datalim([(0, 0)])
    axes.margins(x=0.08)
    axes.set_xlabel(measure.heading)


def fit_scale(axis: Axis, measure: Measure, rows: pd.DataFrame) -> None:
    """Keep shares within 0 and 100%, and go logarithmic where one cost in the rows dwarfs another."""
    if measure.metric.unit == "share":
        low, high = axis.get_view_interval()
        margin = 0.04 * (min(high, 100) - max(low, 0))
        axis.axes.set(
            **{"xlim" if axis is axis.axes.xaxis else "ylim": (max(low, -margin), min(high, 100 + margin))}
        )
    elif measure.unbounded and style.is_wide(measure.means(rows)):
        style.log_scale(axis)


def intervals(results: Results, shown: Sequence[Measure]) -> Figure:
    """A panel for each measure, of an experiment without a sweep."""
    rows = -(-len(shown) // 4)
    columns = -(-len(shown) // rows)
    height_in = rows * rows_height_in(len(results.methods))
    figure, axes = style.panels(interval_note(results), rows, columns, height_in=height_in, sharey=True)
    for panel, measure in zip(axes, shown, strict=False):
        interval_panel(panel, results, results.summary, measure)
        panel.locator_params("x", nbins=3 if columns > 2 else 5)  # or long numbers touch
        fit_scale(panel.xaxis, measure, results.summary)
    for unused in axes[len(shown) :]:
        unused.remove()
    style.legend(figure, bound_key(results, shown))
    return figure


def contest(results: Results, measure: Measure) -> Figure:
    """The deciding measure beside its differences from the baseline, of an experiment without a sweep."""
    if not sheets.tested(results):
        return intervals(results, [measure])
    caption = (
        f"{interval_note(results)} Right: differences from {results.baseline} ({sheets.method(results)}). "
        "A difference is detectable where its interval misses zero."
    )
    height_in = rows_height_in(len(results.methods))
    figure, (left, right) = style.panels(caption, 1, 2, height_in=height_in, sharey=True)
    interval_panel(left, results, results.summary, measure)
    fit_scale(left.xaxis, measure, results.summary)
    compared = results.differences[results.differences["metric"] == measure.name]
    compared = compared.set_index(results.method).reindex(results.methods)
    looks = list(style.looks(results.methods).values())
    right.axvline(0, color=style.MUTED, linewidth=0.8)
    dots(right, looks, measure.scaled(compared["difference"]), sheets.margins(measure, compared))
    name_rows(right, results.methods)
    right.margins(x=0.08)
    unit = f" ({measure.unit})" if measure.unit else ""
    right.set_xlabel(f"Difference from {style.short(results.baseline, 24)}{unit}")
    style.legend(figure, bound_key(results, [measure]))
    return figure


def interval_note(results: Results, marks: str = "whiskers") -> str:
    if results.summary["replications"].max() == 1:
        return "One replication, so no intervals."
    return f"Means over replications; {marks} are 95% intervals."
