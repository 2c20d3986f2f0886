"""The figures of the offloading study. All come from the summary and the small tables, never from tasks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vecsim.experiment.results import Results
from vecsim.report import breakdowns, coverage, points, servers, style
from vecsim.report.comparison import fit_scale, interval_note, interval_panel
from vecsim.report.curves import facet_title
from vecsim.report.measures import Measure, measure

CDF_POINTS = 400
FRONT_LINE: style.Paint = {
    "color": style.FAINT,
    "linewidth": 3,
    "marker": "o",
    "markersize": 12,
    "zorder": 1,
}


def overview(results: Results) -> dict[str, list[str]]:
    """The metrics that are drawn together, after the deciding one, by the figure's name."""
    groups = {"on-time": ["on_time", "accuracy"], "latency": ["latency_mean_s", "latency_p95_s"]}
    return groups | ({"energy": ["energy_j", "energy_per_on_time_j"]} if results.swept else {})


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    drawings = {
        "latency-cdf": latency_cdf,
        "stages": breakdowns.stages,
        "outcomes": breakdowns.outcomes,
        "energy-split": breakdowns.energy,
        "front": front,
        "utilisation": servers.utilisation,
        "fairness": fairness,
        "map": coverage.failures,
        "convergence": convergence,
    }
    for name, draw in drawings.items():
        if figure := draw(results):
            yield name, figure


def latency_cdf(results: Results) -> Figure | None:
    chosen = points.along(results, 4)
    histograms = [results.table("latency", point) for point in chosen]
    if all(histogram.empty for histogram in histograms):
        return None
    caption = (
        "Latency, with replications pooled. Over all tasks made, a curve ends at the share that finished."
    )
    looks, time = style.looks(results.methods), measure(results, "latency_mean_s")
    # Over the finished tasks alone, a scheduler that rejects work looks fast: that view never stands alone.
    views = [(point, True) for point in chosen] if results.swept else [({}, False), ({}, True)]
    figure, axes = style.panels(
        caption + points.note_of_few(results, chosen), 1, len(views), height_in=2.6, sharex=True, sharey=True
    )
    lines = []
    for panel, (point, of_all) in zip(axes, views, strict=True):
        histogram = histograms[chosen.index(point)]
        made = points.at(results.runs, point).groupby(results.method)["tasks"].sum()
        for name, bins in histogram.groupby(results.method, sort=False) if len(histogram) else ():
            latency, count = _cumulative(bins)
            share = 100 * count / (made[name] if of_all else count[-1])
            lines.append((panel, name, latency * time.factor, share))
        panel.set_title(
            facet_title(point, len(views)) or ("All tasks made" if of_all else "Tasks that finished")
        )
    low = min(np.interp(0.01 * share[-1], share, latency) for _, _, latency, share in lines)
    high = max(np.interp(0.999 * share[-1], share, latency) for _, _, latency, share in lines)
    logarithmic = low > 0 and high > 12 * min(np.median(latency) for _, _, latency, _ in lines)
    right = high * (1.3 if logarithmic else 1.05) or 1
    for panel, name, latency, share in lines:
        x, y = np.r_[latency[0], latency, max(right, latency[-1])], np.r_[0, share, share[-1]]
        sns.lineplot(x=x, y=y, estimator=None, sort=False, ax=panel, gid=name, **looks[name].line)
    axes[0].set(xlim=(low / 1.3 if logarithmic else 0, right), ylim=(0, 102), ylabel="Finished by then (%)")
    if logarithmic:
        style.log_scale(axes[0].xaxis)
    else:
        axes[0].locator_params("x", nbins=12 // max(len(axes), 2), steps=[1, 2, 5, 10])
    figure.supxlabel(f"Latency ({time.unit})")
    style.legend(figure, style.keys(looks, marked=False))
    return figure


def _cumulative(bins: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Latencies, and the tasks finished by each. Points are kept at even steps of rank and of latency."""
    counts = bins.groupby("latency_s")["tasks"].sum()
    latency, total = counts.index.to_numpy(float), counts.to_numpy().cumsum()
    by_rank = np.searchsorted(total, np.linspace(0, total[-1], CDF_POINTS))
    by_latency = np.searchsorted(latency, np.linspace(latency[0], latency[-1], CDF_POINTS // 4))
    kept = np.unique(np.r_[by_rank, by_rank - 1, by_latency].clip(0, len(total) - 1))
    return latency[kept], total[kept]


def front(results: Results) -> Figure | None:
    caption = "Energy against latency and, beside it, against the share of tasks that finished. "
    key = points.main_axis(results) if results.swept else None
    traced = key is not None and key.numeric
    if key and traced:
        point = points.across(results, key.key)[0]
        rows = points.at(results.summary, point)
        rows = rows.iloc[np.argsort(key.place(rows[key.key]), kind="stable")]
        first, last = rows[key.key].iloc[[0, -1]]
        caption += f"Each line follows {key.key} from {first} (hollow) to {last}. "
    else:
        point = points.every(results)[0]
        rows = points.at(results.summary, point)
        caption += f"The front joins the schedulers that no other beats on both axes.{points.note(results)} "
    if len(rows) < 2:
        return None
    figure, axes = style.panels(caption + interval_note(results), 1, 2, height_in=2.7, sharex=True)
    looks, energy = style.looks(results.methods), measure(results, "energy_j")
    for panel, name in zip(axes, ("latency_mean_s", "finished"), strict=True):
        other = measure(results, name)
        # Methods that coincide are drawn from large to small, so that none is hidden.
        above = rows.groupby([energy.name, other.name]).cumcount(ascending=False).fillna(0).clip(upper=3)
        for label, own in rows.groupby(results.method, sort=False):
            _trace(panel, looks[str(label)], energy, other, own, 6.5 + 3.5 * above[own.index].min())
        if not traced:
            x, y = energy.means(rows), other.means(rows)
            best = undominated(x, y if other.is_latency else -y)
            panel.plot(x[best], y[best], **FRONT_LINE, gid="front")
        panel.set(xlabel=energy.heading, ylabel=other.heading)
        panel.margins(0.08)
        fit_scale(panel.yaxis, other, rows)
    axes[0].set_title(facet_title(point, 2))
    extra = [] if traced else [("front", Line2D([], [], **FRONT_LINE))]
    style.legend(figure, [*style.keys(looks), *extra])
    return figure


def _trace(
    axes: Axes, look: style.Look, across: Measure, up: Measure, rows: pd.DataFrame, size: float
) -> None:
    x, y, dx, dy = across.means(rows), up.means(rows), across.margins(rows), up.margins(rows)
    every = slice(None, None, -(-len(rows) // 16))
    axes.hlines(y[every], (x - dx)[every], (x + dx)[every], look.colour, linewidth=0.8, alpha=0.6)
    axes.vlines(x[every], (y - dy)[every], (y + dy)[every], look.colour, linewidth=0.8, alpha=0.6)
    axes.plot(x, y, **look.marked, markersize=size, markevery=every, gid="mean")
    if len(rows) > 1:
        axes.plot(x[0], y[0], marker=look.marker, color=look.colour, markerfacecolor="white", markersize=size)


def undominated(x: np.ndarray, y: np.ndarray) -> list[int]:
    """The points that no other is below in one coordinate and at most equal to in the other, by rising x."""
    best: list[int] = []
    for index in np.lexsort((y, x)):
        if np.isfinite(x[index] + y[index]) and (not best or y[index] < y[best[-1]]):
            best.append(index)
    return best


def fairness(results: Results) -> Figure | None:
    point = points.every(results)[0]
    vehicles = results.table("vehicles", point)
    if vehicles.empty or (vehicles := vehicles[vehicles["tasks"] > 0])["vehicle"].nunique() < 2:
        return None
    caption = (
        "Left: vehicles, from the worst served to the best, in the first replication. Right: Jain's index "
        f"of those shares, which is 1 where all are served alike.{points.note(results)}"
    )
    height_in = max(2.5, 0.2 * len(results.methods))
    figure, (left, right) = style.panels(caption, 1, 2, height_in=height_in, width_ratios=[3, 2])
    looks = style.looks(results.methods)
    ranks = np.linspace(0, 100, 201)
    for name, own in vehicles.groupby(results.method, sort=False):
        shares = np.percentile(100 * own["on_time"] / own["tasks"], ranks, method="inverted_cdf")
        sns.lineplot(x=ranks, y=shares, estimator=None, sort=False, ax=left, **looks[str(name)].line)
    left.set(xlabel="Vehicles (percentile)", ylabel="Tasks on time (%)", xlim=(0, 100), ylim=(-2, 102))
    left.set_title(facet_title(point, 2))
    interval_panel(right, results, points.at(results.summary, point), measure(results, "fairness"))
    style.legend(figure, style.keys(looks, marked=False))
    return figure


def convergence(results: Results) -> Figure | None:
    point = points.every(results)[0]
    traces = results.table("convergence", point)
    if "worth" not in traces:  # no searcher, or a comparison of folders that score differently
        return None
    caption = (
        "The best plan found so far. All searchers get one problem: the largest of the first 100 batches "
        f"that the scheduler priced meets in the first replication.{points.note(results)}"
    )
    figure, (axes,) = style.panels(caption, width_in=4.6, height_in=2.6)
    looks = style.looks(results.methods)
    for name, own in traces.groupby(results.method, sort=False):
        marks = looks[str(name)].marked | {"markevery": [-1], "drawstyle": "steps-post"}
        sns.lineplot(x=own["evaluations"].clip(lower=1), y=own["worth"], estimator=None, ax=axes, **marks)
    axes.set(xlabel="Plan evaluations", ylabel="Worth of the best plan", title=facet_title(point, 2))
    style.log_scale(axes.xaxis)
    searchers = set(traces[results.method])
    style.legend(figure, style.keys({name: look for name, look in looks.items() if name in searchers}))
    return figure
