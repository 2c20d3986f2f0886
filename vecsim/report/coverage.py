"""Where the RSUs reach, and where tasks failed. A straight road gets a profile, an area gets maps."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from vecsim.experiment.results import Results
from vecsim.model.outcome import OUTCOMES
from vecsim.report import points, style
from vecsim.report.layout import first_layout

MOST_MAPS = 6
COVERED = "#e3edf6"
FAILING = sns.blend_palette(
    ["#c3c8d0", "#f0a04b", "#d9532c", "#96194f", "#2e0f3f"], as_cmap=True
)  # ever darker
REACH = "#a9c3dc"
RSU: style.Paint = {
    "marker": "^",
    "linestyle": "",
    "color": style.INK,
    "markeredgecolor": "white",
    "markeredgewidth": 0.4,
}
UNCOVERED: style.Paint = {
    "marker": "x",
    "linestyle": "",
    "color": "#0072b2",
    "markeredgewidth": 0.8,
    "markersize": 3,
}
LINK: style.Paint = {"color": style.MUTED, "linewidth": 0.5}


def failures(results: Results) -> Figure | None:
    layout = first_layout(results)
    cells = layout.of_all("map")
    if cells.empty or len(cells[["x_m", "y_m"]].drop_duplicates()) < 2:
        return None
    cells = cells.assign(
        failed=cells["tasks"] * (cells["outcome"] != OUTCOMES[0]),
        uncovered=cells["tasks"] * (cells["outcome"] == "out_of_coverage"),
    )
    rsus, links = layout.table("rsus"), layout.table("links")
    caption = f"Tasks not on time, by where they were made, in the first replication.{layout.note}"
    is_road = np.ptp(cells["y_m"]) < 0.02 * np.ptp(cells["x_m"])
    figure = _road(results, caption, cells, rsus) if is_road else _area(results, caption, cells, rsus, links)
    if layout.point:
        figure.legends[0].set_title(style.short(points.describe(layout.point), 70))
    return figure


def _edges(cells: pd.DataFrame, schedulers: int, enough: int) -> tuple[np.ndarray, np.ndarray]:
    """Of bins along x and y, in km: the table's own squares, or two by two where they hold too few tasks."""
    places = [cells["x_m"] / 1e3, cells["y_m"] / 1e3]
    square = np.concatenate([np.diff(np.unique(axis)) for axis in places]).min()
    tasks = cells.groupby(["x_m", "y_m"])["tasks"].sum().median() / schedulers
    side = square * (1 if tasks >= enough or max(map(np.ptp, places)) < 20 * square else 2)
    x, y = (np.arange(axis.min() - square / 2, axis.max() + side, side) for axis in places)
    return x, y


def _centres(edges: np.ndarray) -> np.ndarray:
    return (edges[:-1] + edges[1:]) / 2


def _road(results: Results, caption: str, cells: pd.DataFrame, rsus: pd.DataFrame) -> Figure:
    figure, (strip, profile) = style.panels(caption, 2, height_in=2.7, sharex=True, height_ratios=[1, 7])
    length_m = np.ptp(cells["x_m"])
    x_km, _ = _edges(cells, cells[results.method].nunique(), enough=200)
    looks = style.looks(results.methods)
    for name, own in cells.groupby(results.method, sort=False):
        failed, tasks = (np.histogram(own["x_m"] / 1e3, x_km, weights=own[n])[0] for n in ("failed", "tasks"))
        profile.plot(
            _centres(x_km)[tasks > 0], 100 * failed[tasks > 0] / tasks[tasks > 0], **looks[str(name)].line
        )
    profile.set(xlabel="Along the road (km)", ylabel="Not on time (%)", ylim=(-2, 102), xmargin=0.02)
    if len(rsus):
        offset_m = rsus["y_m"] - cells["y_m"].mean()
        reach_km = np.sqrt((rsus["radius_m"] ** 2 - offset_m**2).clip(0, (2 * length_m) ** 2)) / 1e3
        spans = list(zip(rsus["x_m"] / 1e3 - reach_km, 2 * reach_km, strict=True))
        strip.plot(rsus["x_m"] / 1e3, np.zeros(len(rsus)), **RSU, markersize=_rsu_size(len(rsus) ** 2 // 20))
        strip.set_xlim(strip.get_xlim())  # the tasks and the RSUs, however far these reach
        strip.broken_barh(spans, (-1, 2), facecolor=REACH, alpha=0.45, linewidth=0)
    strip.set_ylim(-1, 1)
    strip.set_axis_off()
    extra = [("RSU", Line2D([], [], **RSU)), ("coverage", Patch(facecolor=REACH, alpha=0.45))]
    shown = {name: looks[name] for name in cells[results.method].unique()}
    style.legend(figure, [*style.keys(shown, marked=False), *extra])
    return figure


def _area(
    results: Results, caption: str, cells: pd.DataFrame, rsus: pd.DataFrame, links: pd.DataFrame
) -> Figure:
    names = list(cells[results.method].unique())
    if len(names) > MOST_MAPS:
        caption += f" The first {MOST_MAPS} schedulers are shown."
    x_km, y_km = _edges(cells, len(names), enough=10)
    names = names[:MOST_MAPS]
    extent = pd.concat([cells, rsus])[["x_m", "y_m"]].agg(["min", "max"]) / 1e3
    extent += np.array([[-0.05], [0.05]]) * extent.diff().max(axis=None)
    width, height = extent.diff().iloc[1]
    columns = 1 if width > 3 * height else 2 if len(names) == 4 else min(len(names), 3)
    rows = -(-len(names) // columns)
    width_in = 4.6 if len(names) == 1 and width <= 3 * height else style.WIDTH_IN
    map_in = min((width_in - 1.3) / columns * height / width, 4)
    figure, axes = style.panels(
        caption,
        rows,
        columns,
        width_in=width_in,
        height_in=0.6 + rows * (map_in + 0.3),
        sharex=True,
        sharey=True,
    )
    crosses = 0
    for panel, name in zip(axes, names, strict=False):
        _network(panel, rsus, links)
        own = cells[cells[results.method] == name]
        tasks, failed, uncovered = (
            np.histogram2d(own["y_m"] / 1e3, own["x_m"] / 1e3, (y_km, x_km), weights=own[column])[0]
            for column in ("tasks", "failed", "uncovered")
        )
        shares = np.ma.divide(100 * failed, tasks)
        mesh = panel.pcolormesh(x_km, y_km, shares, cmap=FAILING, vmin=0, vmax=100, zorder=2)
        up, along = np.nonzero(uncovered > tasks / 2)
        crosses += len(up)
        panel.plot(_centres(x_km)[along], _centres(y_km)[up], **UNCOVERED)
        panel.set(
            title=style.short(name, 88 // columns), aspect="equal", xlim=extent["x_m"], ylim=extent["y_m"]
        )
        panel.grid(False)
    for unused in axes[len(names) :]:
        unused.remove()
    figure.colorbar(mesh, ax=axes[: len(names)], label="Not on time (%)", shrink=0.8, aspect=22, pad=0.02)
    for panel in axes[: len(names)][-columns:]:
        panel.set_xlabel("x (km)")
        panel.tick_params(labelbottom=True)
    for panel in axes[::columns]:
        panel.set_ylabel("y (km)")
    entries = [("RSU", Line2D([], [], **RSU)), ("coverage", Patch(facecolor=COVERED, edgecolor=REACH))]
    entries += [("backhaul", Line2D([], [], **LINK))] if len(links) else []
    entries += [("most ended out of coverage", Line2D([], [], **UNCOVERED))] if crosses else []
    style.legend(figure, entries)
    return figure


def _network(axes: Axes, rsus: pd.DataFrame, links: pd.DataFrame) -> None:
    if rsus.empty:
        return
    places = rsus[["x_m", "y_m"]].to_numpy() / 1e3
    diameters = 2 * rsus["radius_m"].to_numpy() / 1e3
    if np.isfinite(diameters).all():
        discs = {"units": "xy", "offsets": places, "offset_transform": axes.transData, "zorder": 0}
        for paint in ({"facecolor": COVERED, "linewidth": 0}, {"facecolor": "none", "edgecolor": REACH}):
            axes.add_collection(
                EllipseCollection(diameters, diameters, 0, **discs | {"linewidth": 0.3} | paint)
            )
    else:
        axes.set_facecolor(COVERED)
    if len(links):
        ends = links[["x0_m", "y0_m", "x1_m", "y1_m"]].to_numpy().reshape(-1, 2, 2) / 1e3
        axes.add_collection(LineCollection(list(ends), **LINK, alpha=0.6, zorder=2.5))
    axes.plot(*places.T, **RSU, markersize=_rsu_size(len(rsus)), zorder=3)


def _rsu_size(rsus: int) -> float:
    return float(np.clip(30 / np.sqrt(max(rsus, 1)), 2.2, 6))
