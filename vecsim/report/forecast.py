"""Figures of the forecasting study."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from vecsim.experiment.results import Results
from vecsim.report import points, style

Looks = dict[str, style.Look]
SHOWN_READINGS = 336


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    looks = style.looks(results.runs[results.method])
    drawings = {"forecasts": _against_truth, "hours": _errors, "samples": _samples, "episodes": _learning}
    for name, draw in drawings.items():
        if len(table := _first(results, name)):
            figure = draw(results, table, looks)
            figure.set_label(f"{figure.get_label()}{points.note(results)}")
            yield f"forecast-{'errors' if name == 'hours' else name}", figure


def _first(results: Results, name: str) -> pd.DataFrame:
    return results.table(name, points.every(results)[0])


def _against_truth(results: Results, table: pd.DataFrame, looks: Looks) -> Figure:
    series, summary = _first(results, "series").iloc[0], points.first_point(results, results.summary)
    summary = summary[summary["forecaster"].isin(table["forecaster"])]
    best = summary.loc[summary["mae"].idxmin(), "forecaster"]
    step = pd.Timedelta(seconds=series["step_s"])
    shown = min(SHOWN_READINGS, max(60, pd.Timedelta(days=7) // step))
    rows = table[table["forecaster"] == best].set_index("time")[["truth", "forecast", "low", "high"]]
    rows = rows[rows.index > rows.index[-1] - shown * step].asfreq(step)  # a gap breaks the lines

    figure, (whole, error) = style.panels(
        f"The end of the test part, as forecast by {best}, which has the lowest error. "
        "Below, the reading and the interval less the forecast.",
        rows=2, height_in=3.8, sharex=True, height_ratios=(2, 1),
    )  # fmt: skip
    look = looks[best]
    band: dict[str, Any] = {"color": look.colour, "alpha": 0.22, "linewidth": 0}
    for axes, base in ((whole, 0), (error, rows["forecast"])):
        axes.fill_between(rows.index, rows["low"] - base, rows["high"] - base, **band)
        axes.plot(rows.index, rows["forecast"] - base, color=look.colour, linewidth=1)
        axes.plot(rows.index, rows["truth"] - base, ".", color=style.INK, markersize=2.5)
    whole.set_ylabel(style.short(series["name"]))
    error.set_ylabel("Error")
    locator = AutoDateLocator()
    error.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    keys = [
        ("Reading", Line2D([], [], color=style.INK, marker=".", linestyle="")),
        (best, Line2D([], [], color=look.colour)),
        (f"{series['interval']:.0%} interval", Patch(**band)),
    ]
    style.legend(figure, keys)
    return figure


def _errors(results: Results, hours: pd.DataFrame, looks: Looks) -> Figure:
    leads = _first(results, "leads")
    several = leads["lead_s"].nunique() > 1
    caption = "Mean absolute error at the horizon by the hour of the reading"
    caption += ", and by how far ahead the forecast was made." if several else "."
    figure, axes = style.panels(caption, columns=1 + several)
    unit, size = ("h", 3600) if leads["lead_s"].max() > 7200 else ("min", 60)
    for label, look in looks.items():
        by_hour = hours[hours["forecaster"] == label].groupby("hour")["mae"].mean()
        axes[0].plot(by_hour.index, by_hour, **look.marked, markersize=4)
        if several:
            by_lead = leads[leads["forecaster"] == label].groupby("lead_s")["mae"].mean()
            axes[1].plot(by_lead.index / size, by_lead, **look.marked, markersize=4)
    axes[0].set(xlabel="Hour of the day", xticks=range(0, 24, 3))
    if several:
        axes[1].set_xlabel(f"Lead ({unit})")
    for each in axes:
        each.set(ylabel="MAE", ylim=(0, None))
    style.legend(figure, style.keys(looks))
    return figure


def _samples(results: Results, table: pd.DataFrame, looks: Looks) -> Figure:
    labels = list(table["forecaster"].unique())[:3]
    figure, axes = style.panels(
        "Real samples (pool D1) and generated ones (D2): a state's last change against the next one.",
        columns=len(labels), width_in=min(style.WIDTH_IN, 3.5 * len(labels)), height_in=3.1,
    )  # fmt: skip
    marks: dict[str, dict[str, Any]] = {
        "real": {"color": style.INK, "marker": ".", "markeredgewidth": 0, "linestyle": ""},
        "generated": {"color": style.COLOURS[5], "marker": "x", "markeredgewidth": 0.6, "linestyle": ""},
    }
    for each, label in zip(axes, labels, strict=True):
        for source, mark in marks.items():
            rows = table[(table["forecaster"] == label) & (table["source"] == source)]
            each.plot(rows["last_change"], rows["next_change"], **mark, markersize=3.5, alpha=0.5)
        each.set(title=style.short(label), xlabel="Last change", ylabel="Next change")
    style.legend(figure, [(source.title(), Line2D([], [], **mark)) for source, mark in marks.items()])
    return figure


def _learning(results: Results, table: pd.DataFrame, looks: Looks) -> Figure:
    figure, (axes,) = style.panels(
        "Reward of each training episode: minus the summed absolute error, exploration included. "
        "Lines are means over replications, and bands the middle half of them."
    )
    for label, rows in table.groupby("forecaster", sort=False):
        rewards, look = rows.pivot(index="episode", columns="replication", values="reward"), looks[str(label)]
        axes.plot(rewards.index, rewards.mean(axis=1), **look.line, linewidth=1.1)
        quartiles = np.nanquantile(rewards, [0.25, 0.75], axis=1)
        axes.fill_between(rewards.index, *quartiles, color=look.colour, alpha=0.2, linewidth=0)
    axes.set(xlabel="Episode", ylabel="Reward", ylim=(None, 0))
    drawn = {label: looks[label] for label in table["forecaster"].unique()}
    style.legend(figure, style.keys(drawn, marked=False))
    return figure
