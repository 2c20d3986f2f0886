"""The look of every figure. A method keeps its colour, marker, dash and hatch in all of them.

Colour never carries meaning alone, so figures survive grey print and colour blindness. Figures are made
and saved inside `theme()`, and never through pyplot: no display is needed and no setting outlives them.
"""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

Paint = dict[str, Any]
"""Keywords for Matplotlib."""

INK = "#1f2328"
MUTED = "#6b7280"
FAINT = "#d7dbe0"
WIDTH_IN = 7.0  # the text width of a two-column paper

# Okabe and Ito's palette, then Paul Tol's muted one. Past 18, dash and hatch tell looks apart.
COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#4d4d4d", "#d55e00", "#56b4e9", "#332288",
    "#999933", "#882255", "#44aa99", "#8c6d31", "#aa4499", "#117733", "#ee6677", "#000000",
    "#6699cc", "#ddaa33",
)  # fmt: skip
MARKERS = (
    "o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "d", "*", "h", "H", (6, 1, 0), "8",
    (4, 1, 0), (8, 1, 0),
)  # fmt: skip
DASHES = (
    (), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2), (2.2, 1.2), (4, 1.2, 1, 1.2, 1, 1.2), (12, 1.2),
    (1, 2.6), (7, 1.2, 2.5, 1.2), (3, 3), (1, 1, 1, 3), (2.5, 1, 2.5, 3.5),
)  # fmt: skip
HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----", "||||", "++", "oo", "//", "**")
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans GB")
_PLACES = {
    "mcts": 0, "q-learning": 1, "annealing": 2, "greedy": 3, "nearest": 4, "priced": 5, "mcts-plain": 6,
    "earliest-finish": 7, "local": 8, "mcts-paper": 9, "cloud": 10, "round-robin": 11, "dqn": 12,
    "ddpg": 13, "random": 14, "exact": 15, "equal-shares": 16, "load-shares": 17,
    "dgql": 0, "dgql-paper": 1, "boosting": 2, "ridge": 3, "persistence": 4, "seasonal": 5, "gql": 6,
    "shuttle": 0, "parked": 1, "pillar": 2, "none": 4, "dqn-cnn": 7,
}  # fmt: skip


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str | tuple[int, int, int]
    dash: tuple[float, ...]
    hatch: str

    @property
    def line(self) -> Paint:
        """Keywords for `Axes.plot` or `seaborn.lineplot`."""
        return {"color": self.colour, "linestyle": (0, self.dash) if self.dash else "-"}

    @property
    def marked(self) -> Paint:
        """The same with markers, for lines of few points."""
        edge = (
            self.colour if self.marker == "*" or isinstance(self.marker, tuple) else "white"
        )  # a white edge eats a star
        return self.line | {"marker": self.marker, "markeredgecolor": edge, "markeredgewidth": 0.5}

    @property
    def point(self) -> Paint:
        """Markers alone."""
        return {**self.marked, "linestyle": "", "markersize": 7}

    @property
    def bar(self) -> Paint:
        """Keywords for `Axes.bar`."""
        return {"facecolor": self.colour, "hatch": self.hatch, "edgecolor": "white"}


def looks(labels: Iterable[str]) -> dict[str, Look]:
    """A look for each label. Pass all of an experiment's methods, so that every figure gets the same."""
    names = list(dict.fromkeys(labels))
    places: dict[str, int] = {}
    for name in names:
        if name in _PLACES and _PLACES[name] not in places.values():
            places[name] = _PLACES[name]
    taken = set(places.values())
    free = (place for place in count() if place not in taken)
    return {name: _look(places[name] if name in places else next(free)) for name in names}


def _look(place: int) -> Look:
    return Look(
        COLOURS[place % len(COLOURS)],
        MARKERS[place % len(MARKERS)],
        DASHES[place % len(DASHES)],
        HATCHES[place % len(HATCHES)],
    )


@contextmanager
def theme() -> Iterator[None]:
    """Draw and save inside this. Text is never read as mathematics, so a user's `$` stays a dollar sign."""
    installed = set(fontManager.get_font_names())
    fonts = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)]
    settings: Any = sns.axes_style("ticks") | sns.plotting_context("paper") | {
        "font.family": fonts, "font.size": 8, "axes.labelsize": 8.5, "axes.titlesize": 8.5,
        "xtick.labelsize": 8, "ytick.labelsize": 8, "legend.fontsize": 8, "legend.title_fontsize": 8,
        "figure.labelsize": 8.5, "text.parse_math": False, "text.usetex": False, "text.color": INK,
        "axes.labelcolor": INK, "axes.edgecolor": MUTED, "axes.linewidth": 0.7, "axes.titlelocation": "left",
        "axes.titley": 1.0,  # or each drawing measures every tick to place the title
        "axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "axes.axisbelow": True,
        "axes.formatter.use_mathtext": False, "axes.formatter.useoffset": False,
        "grid.color": "#eceef1", "grid.linewidth": 0.6, "xtick.color": MUTED, "ytick.color": MUTED,
        "xtick.labelcolor": INK, "ytick.labelcolor": INK, "xtick.major.size": 3, "ytick.major.size": 3,
        "xtick.major.width": 0.7, "ytick.major.width": 0.7, "lines.linewidth": 1.4, "lines.markersize": 5.5,
        "hatch.linewidth": 0.5, "patch.linewidth": 0.5, "legend.frameon": False, "image.cmap": "viridis",
        "figure.dpi": 200, "savefig.dpi": 200, "savefig.bbox": None, "figure.autolayout": False,
        "figure.constrained_layout.use": False, "figure.constrained_layout.wspace": 0.05,
        "figure.constrained_layout.w_pad": 0.05, "figure.constrained_layout.h_pad": 0.05,
        "pdf.fonttype": 42, "svg.hashsalt": "vecsim",
    }  # fmt: skip
    with matplotlib.rc_context(settings):
        yield


def panels(
    caption: str,
    rows: int = 1,
    columns: int = 1,
    *,
    width_in: float = WIDTH_IN,
    height_in: float = 2.8,
    **grid: Any,
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. The report prints the caption below it; `grid` is for `subplots`."""
    figure = Figure(figsize=(width_in, height_in), layout="constrained")
    FigureCanvasAgg(figure)
    figure.set_label(caption)
    return figure, list(figure.subplots(rows, columns, squeeze=False, **grid).flat)


def keys(of: Mapping[str, Look], *, marked: bool = True) -> list[tuple[str, Artist]]:
    """Legend entries for methods."""
    return [(name, Line2D([], [], **(look.marked if marked else look.line))) for name, look in of.items()]


def legend(figure: Figure, entries: Sequence[tuple[str, Artist]]) -> None:
    """One legend above the whole figure, in as few rows as fit. The figure grows to make room."""
    if not entries:
        return
    labels = [short(label) for label, _ in entries]
    for rows in count(1):
        columns = -(-len(labels) // rows)
        widest = (max(map(len, labels[start : start + rows])) for start in range(0, len(labels), rows))
        if columns == 1 or sum(0.52 + 0.066 * letters for letters in widest) <= figure.get_figwidth():
            break
    figure.set_figheight(figure.get_figheight() + 0.17 * rows)
    # Matplotlib drops a label that begins with an underscore, so the texts are set afterwards.
    drawn = figure.legend(
        [handle for _, handle in entries],
        ["-"] * len(labels),
        loc="outside upper center",
        ncols=columns,
        handlelength=2.6,
        handletextpad=0.5,
        columnspacing=1.4,
    )
    for text, label in zip(drawn.get_texts(), labels, strict=True):
        text.set_text(label)


def short(label: object, most: int = 60) -> str:
    """A label on one line, cut in the middle if it would crowd out the plot."""
    text = " ".join(str(label).split())
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def folded(label: object, letters: int) -> str:
    """A label on about two lines of so many letters."""
    return textwrap.fill(short(label, 2 * letters), letters)


def is_wide(values: np.ndarray) -> bool:
    """Whether the largest value, such as an overloaded queue's latency, would flatten the rest."""
    finite = values[np.isfinite(values)]
    return bool(finite.size and 0 < 12 * finite.min() < finite.max())


def log_scale(axis: Axis) -> None:
    """Make `axes.xaxis` or `axes.yaxis` logarithmic, with plain numbers. Call it after plotting."""
    axis.axes.set(**{"xscale" if axis is axis.axes.xaxis else "yscale": "log"})
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if high < 20 * low else (1, 3) if high < 100 * low else (1,), numticks=8)
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_locator(NullLocator())
