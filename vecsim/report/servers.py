"""How busy the servers were: one by one, and over time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vecsim.experiment.results import Results
from vecsim.report import points, style
from vecsim.report.comparison import name_rows

TIME_BINS = 40
MOST_NAMED = 16


def utilisation(results: Results) -> Figure | None:
    point = points.every(results)[0]
    servers, timeline = results.table("servers", point), results.table("timeline", point)
    if servers.empty or timeline.empty:
        return None
    caption = (
        "Top: each server's utilisation, the mean over replications. Bottom: that of all edge lanes, and the "
        f"tasks waiting at all servers, through the first replication.{points.note(results)}"
    )
    top_in = 0.2 + 0.21 * len(results.methods)
    figure, _ = style.panels(caption, height_in=top_in + 2.7)
    figure.clear()
    top, busy, waiting = figure.subplot_mosaic("AA;BC", height_ratios=[top_in, 1.7]).values()
    _by_server(top, results, servers)
    top.set_title(style.short(points.describe(point), 80))
    looks = style.looks(results.methods)
    for name, own in timeline.groupby(results.method, sort=False):
        edge = servers[(servers[results.method] == name) & (servers["replication"] == 0)].dropna(subset="x_m")
        weights = own["server"].map(edge.set_index("server")["lanes"] / edge["lanes"].sum()).fillna(0)
        weighted = own.assign(utilisation=own["utilisation"] * weights)
        moments = weighted.groupby("time_s")[["utilisation", "queue"]].sum().reset_index()
        smooth = moments.groupby(moments.index // -(-len(moments) // TIME_BINS)).mean()
        busy.plot(smooth["time_s"], 100 * smooth["utilisation"], **looks[str(name)].line, linewidth=1.1)
        waiting.plot(smooth["time_s"], smooth["queue"], **looks[str(name)].line, linewidth=1.1)
    busy.set(xlabel="Time (s)", ylabel="Utilisation (%)")
    if style.is_wide(np.array([1 + np.asarray(line.get_ydata()).mean() for line in waiting.lines])):
        waiting.set_yscale("symlog", linthresh=1, linscale=0.5)
        waiting.yaxis.set_major_formatter("{x:,.0f}")
    waiting.set(xlabel="Time (s)", ylabel="Tasks waiting")
    for axes in (busy, waiting):
        axes.set(xmargin=0, ylim=(0, 1.04 * axes.get_ylim()[1]))
        axes.locator_params("x", nbins=5)
    style.legend(figure, style.keys(looks, marked=False))
    return figure


def _by_server(axes: Axes, results: Results, servers: pd.DataFrame) -> None:
    means = 100 * servers.pivot_table("utilisation", results.method, "server", sort=False).sort_index(axis=1)
    image = axes.imshow(means, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="nearest")
    name_rows(axes, list(means.index))
    axes.set(ylim=(len(means) - 0.5, -0.5), xlabel="Server", frame_on=False)
    axes.grid(False)
    if len(means.columns) > MOST_NAMED:
        image.set_clim(0, max(means.max(axis=None), 1))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.figure.colorbar(image, cax=axes.inset_axes((1.015, 0, 0.015, 1)), label="%")
        return
    clouds = set(servers.loc[servers["x_m"].isna(), "server"])
    axes.set_xticks(
        range(len(means.columns)), ["cloud" if each in clouds else each for each in means.columns]
    )
    axes.tick_params(length=0)
    for (row, column), value in np.ma.ndenumerate(np.ma.masked_invalid(means.to_numpy())):
        colour = "white" if value > 55 else style.INK
        axes.text(
            column, row, f"{value:.0f}%", ha="center", va="center", color=colour, size=7, in_layout=False
        )
