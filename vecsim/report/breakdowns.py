"""Stacked bars: where the time went, how tasks ended, and who spent the energy."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from vecsim.experiment.results import Results
from vecsim.model.outcome import OUTCOMES, STAGES
from vecsim.report import points, style
from vecsim.report.comparison import fit_scale, interval_note, interval_panel, name_rows, rows_height_in
from vecsim.report.measures import measure, rounded

MOST_ROWS = 24
Fill = tuple[str, str]  # colour and hatch

# Methods own the hues. Parts of a whole run along one ramp instead, which also orders them in grey.
_HATCHES = ("", "////", "", "....", "", "\\\\\\\\", "xxxx")
STAGE_FILLS = dict(
    zip(STAGES, zip(sns.color_palette("mako_r", 6).as_hex(), _HATCHES, strict=False), strict=True)
)
OUTCOME_FILLS = dict(
    zip(
        OUTCOMES,
        zip(["#35618f", *sns.color_palette("rocket_r", 6).as_hex()], _HATCHES, strict=True),
        strict=True,
    )
)
OUTCOME_NAMES = {"lost_radio": "lost on the radio", "lost_fault": "lost to a fault"}
ENERGY_FILLS = {"vehicle": ("#8fc7b5", "////"), "infrastructure": ("#35618f", "")}


def stages(results: Results) -> Figure:
    figure, groups = _groups(results, "Mean time in each stage, over the tasks that finished.")
    time = measure(results, "latency_mean_s")
    # Beside one runaway queue the other bars would vanish, so then each is split on its own scale.
    relative = style.is_wide(np.concatenate([time.means(rows) for _, rows in groups]))
    for axes, rows in groups:
        totals = time.means(rows)
        scale = np.ma.divide(100, totals).filled(0) if relative else 1
        _stack(axes, {stage: scale * time.scaled(rows[f"{stage}_s"]) for stage in STAGES}, STAGE_FILLS)
        latencies = [f"{rounded(total)} {time.unit}, " if total >= 0 else "" for total in totals]
        shares = [f"{share:.1%} finished" if share >= 0 else "" for share in rows["finished"]]
        _margin_notes(axes, [a + b for a, b in zip(latencies, shares, strict=True)])
    axes.set_xlabel("Share of the mean latency (%)" if relative else time.heading)
    axes.set_xlim(0, 100 if relative else None)
    _legend(figure, STAGE_FILLS)
    return figure


def outcomes(results: Results) -> Figure:
    figure, groups = _groups(results, "How tasks ended: the mean shares over replications.")
    seen: set[str] = set()
    for axes, rows in groups:
        runs = points.at(results.runs, rows[results.swept].iloc[0].to_dict()).set_index(results.method)
        counts = runs[["on_time_count", *OUTCOMES[1:]]].set_axis(OUTCOMES, axis=1)
        # Run by run, as in the tables. Pooled, the share on time could pass their share that finished.
        shares = (100 * counts.div(runs["tasks"], axis=0)).groupby(level=0, sort=False).mean()
        _stack(axes, {outcome: shares[outcome].to_numpy() for outcome in OUTCOMES}, OUTCOME_FILLS)
        _margin_notes(axes, [f"{share:.1f}% on time" if share >= 0 else "" for share in shares["on_time"]])
        seen |= set(counts.columns[counts.sum() > 0])
    groups[-1][0].set(xlabel="Tasks made (%)", xlim=(0, 100))
    names = {outcome: OUTCOME_NAMES.get(outcome, outcome.replace("_", " ")) for outcome in OUTCOMES}
    _legend(figure, {names[outcome]: fill for outcome, fill in OUTCOME_FILLS.items() if outcome in seen})
    return figure


def energy(results: Results) -> Figure:
    caption = "Left: energy for each task made. Right: the same energy over the tasks that were on time. "
    figure, groups = _groups(results, caption + interval_note(results), columns=2)
    total, useful = measure(results, "energy_j"), measure(results, "energy_per_on_time_j")
    for (left, rows), right in zip(groups, figure.axes[1::2], strict=True):
        _stack(left, {part: total.scaled(rows[f"energy_{part}_j"]) for part in ENERGY_FILLS}, ENERGY_FILLS)
        means, margins = total.means(rows), total.margins(rows)
        left.hlines(range(len(rows)), means - margins, means + margins, style.INK, linewidth=1.1)
        interval_panel(right, results, rows, useful)
        if left is not groups[-1][0]:
            right.set_xlabel("")
    groups[-1][0].set_xlabel(total.heading)
    fit_scale(right.xaxis, useful, pd.concat([rows for _, rows in groups]))
    _legend(figure, ENERGY_FILLS)
    return figure


def _groups(
    results: Results, caption: str, columns: int = 1
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel, with a row for each method, for each of a few points."""
    chosen = points.along(results, int(np.clip(MOST_ROWS // len(results.methods), 1, 4)))
    height_in = rows_height_in(len(results.methods))
    if results.swept:
        height_in = 0.5 + len(chosen) * (height_in - 0.42)
    figure, axes = style.panels(
        caption + points.note_of_few(results, chosen),
        len(chosen),
        columns,
        height_in=height_in,
        sharex="col",
        sharey="row",
    )
    groups = []
    for panel, point in zip(axes[::columns], chosen, strict=True):
        rows = points.at(results.summary, point)
        name_rows(panel, list(rows[results.method]))
        panel.set_title(style.short(points.describe(point), 90), pad=3)
        groups.append((panel, rows))
    return figure, groups


def _stack(axes: Axes, parts: Mapping[str, np.ndarray], fills: Mapping[str, Fill]) -> None:
    left = np.zeros(len(next(iter(parts.values()))))
    for name, part in parts.items():
        widths = np.nan_to_num(part)
        (rows,) = np.nonzero(widths)
        bars = axes.barh(rows, widths[rows], 0.68, left[rows], label=name, **_paint(fills[name]))
        for bar in bars:
            bar.sticky_edges.x[:] = [0]  # or the axis would stop dead at the start of a last, thin part
        left = left + widths


def _paint(fill: Fill) -> style.Paint:
    return {"facecolor": fill[0], "hatch": fill[1], "edgecolor": "white"}


def _margin_notes(axes: Axes, notes: Sequence[str]) -> None:
    for row, note in enumerate(notes):
        axes.text(1.015, row, note, transform=axes.get_yaxis_transform(), va="center", color=style.MUTED)


def _legend(figure: Figure, fills: Mapping[str, Fill]) -> None:
    style.legend(figure, [(name, Patch(**_paint(fill))) for name, fill in fills.items()])
