"""Curves against a swept key, with bands. Further keys get panels of their own and are never averaged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vecsim.experiment.results import Results
from vecsim.report import points, style
from vecsim.report.comparison import BOUND_LINE, bound_key, bounded, fit_scale, interval_note
from vecsim.report.measures import BOUND, Measure
from vecsim.report.points import KeyAxis, Point

MOST_COLUMNS = 4
MOST_PANELS = 12
MOST_LINES = 6  # for one method's curves in one panel
MOST_MARKERS = 12
MOST_TICKS = 12

Curve = tuple[str, style.Look, pd.DataFrame]


def curves(results: Results, x: KeyAxis, shown: Sequence[Measure]) -> Figure:
    """A row of panels for each measure and a column for each combination of the other keys."""
    others = points.across(results, x.key)
    overlaid = len(results.methods) == 1 and 1 < len(others) <= MOST_LINES
    facets = [{}] if overlaid else points.spread(others, _most_facets(len(shown)))
    caption = interval_note(results, "bands" if x.numeric else "whiskers")
    if not overlaid and len(facets) < len(others):
        caption += f" Of the {len(others)} combinations of the other keys, {len(facets)} are shown."
    figure, grid = _grid(caption, shown, facets)
    entries = {}
    for axes, measure, facet in grid:
        drawn = _curves_of_keys(results, others) if overlaid else _curves_of_methods(results, facet)
        for place, (label, look, rows) in enumerate(drawn):
            entries[label] = look
            _curve(axes, x, measure, look, rows, place, len(drawn))
            if overlaid and bounded(results, measure):
                _bound(axes, x, rows)
        if not overlaid and bounded(results, measure):
            _bound(axes, x, points.at(results.summary, facet))
    for axes, measure, _ in grid:
        fit_scale(axes.yaxis, measure, results.summary)
        _scale(axes, x)
    figure.supxlabel(style.short(x.label, 80))
    style.legend(figure, style.keys(entries) + bound_key(results, shown))
    return figure


def _most_facets(measures: int) -> int:
    return MOST_PANELS if measures == 1 else MOST_COLUMNS


def _grid(
    caption: str, shown: Sequence[Measure], facets: Sequence[Point]
) -> tuple[Figure, list[tuple[Axes, Measure, Point]]]:
    cells = [(measure, facet) for measure in shown for facet in facets]
    if len(facets) > 1 and len(shown) > 1:
        rows, columns = len(shown), len(facets)
    else:
        rows = -(-len(cells) // (MOST_COLUMNS if len(facets) > 1 else 3))
        columns = -(-len(cells) // rows)
    figure, axes = style.panels(
        caption,
        rows,
        columns,
        width_in=style.WIDTH_IN if columns > 1 else 4.6,
        height_in=2.7 if len(cells) == 1 else 0.7 + 1.65 * rows,
        sharex=True,
        sharey=len(facets) > 1 and ("row" if len(shown) > 1 else True),
    )
    for place, (panel, (measure, facet)) in enumerate(zip(axes, cells, strict=False)):
        if len(facets) == 1 or place % columns == 0:
            panel.set_ylabel(style.folded(measure.heading, 36 if rows == 1 else 22))
        if measure is shown[0]:
            panel.set_title(facet_title(facet, columns))
    for place in range(len(cells), len(axes)):
        axes[place].remove()
        axes[place - columns].tick_params(labelbottom=True)
    return figure, [(panel, *cell) for panel, cell in zip(axes, cells, strict=False)]


def facet_title(facet: Point, columns: int) -> str:
    """A line for each key. Where it is too long for the panel, the key loses its leading parts."""
    letters = 88 // columns
    lines = []
    for key, value in facet.items():
        while len(f"{key} = {value}") > letters and "." in key:
            key = key.partition(".")[2]
        lines.append(style.folded(f"{key} = {value}", letters))
    return "\n".join(lines)


def _curves_of_methods(results: Results, facet: Point) -> list[Curve]:
    rows = points.at(results.summary, facet)
    looks = style.looks(results.methods)
    return [(name, look, rows[rows[results.method] == name]) for name, look in looks.items()]


def _curves_of_keys(results: Results, others: Sequence[Point]) -> list[Curve]:
    """One method's curves keep its colour, from dark to light, and differ in marker and dash."""
    (look,) = style.looks(results.methods).values()
    shades = sns.blend_palette([style.INK, look.colour, "white"], len(others) + 3).as_hex()[1:]
    return [
        (
            points.describe(other),
            style.Look(shades[place], style.MARKERS[place], style.DASHES[place], ""),
            points.at(results.summary, other),
        )
        for place, other in enumerate(others)
    ]


def _curve(
    axes: Axes, x: KeyAxis, measure: Measure, look: style.Look, rows: pd.DataFrame, place: int, curves: int
) -> None:
    places = x.place(rows[x.key])
    order = np.argsort(places)
    places, means, margins = places[order], measure.means(rows)[order], measure.margins(rows)[order]
    if x.numeric and len(places) > 1:
        low, high = means - margins, means + margins
        axes.fill_between(places, low, high, color=look.colour, alpha=0.16, linewidth=0, gid="intervals")
        stride = -(-len(places) // MOST_MARKERS)  # staggered, so that curves which coincide all show
        axes.plot(places, means, **look.marked, markevery=(place % stride, stride), gid="mean")
    else:  # nothing lies between categories, so no line joins them
        places = places + (place - (curves - 1) / 2) * min(0.2, 0.7 / curves) * (not x.numeric)
        axes.vlines(places, means - margins, means + margins, look.colour, linewidth=1.4, gid="intervals")
        axes.plot(places, means, **look.point, gid="mean")


def _bound(axes: Axes, x: KeyAxis, rows: pd.DataFrame) -> None:
    highest = rows[BOUND].groupby(x.place(rows[x.key])).max()
    places, bounds = highest.index.to_numpy(), highest.to_numpy()
    if x.numeric and len(places) > 1:
        axes.plot(places, bounds, **BOUND_LINE, gid="bound")
    else:
        half = 0.04 * abs(places[0]) if x.numeric else 0.4
        axes.hlines(bounds, places - half, places + half, **BOUND_LINE, gid="bound")


def _scale(axes: Axes, x: KeyAxis) -> None:
    if x.logarithmic:
        style.log_scale(axes.xaxis)
    elif not x.numeric:
        ticks = points.spread(list(x.places), MOST_TICKS)
        labels = [style.folded(text, 22) for text in ticks]
        room = 75 * axes.get_position().width
        slant: style.Paint = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        crowded = len(labels) * (max(map(len, labels)) + 1) > room * 1.3
        axes.set_xticks([x.places[text] for text in ticks], labels, **(slant if crowded else {}))
        axes.set_xlim(-0.5, len(x.places) - 0.5)
        axes.grid(False, axis="x")
