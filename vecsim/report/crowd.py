"""Figures of the evacuation study."""

import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from PIL import Image, ImageDraw

from vecsim.crowd import drawing
from vecsim.experiment.files import write_atomically
from vecsim.experiment.results import Results
from vecsim.report import points, style

PATHS = 3
PANELS, PANEL_PIXELS, TITLE_PIXELS, FRAME_MS = 6, 280, 22, 100


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    timeline, walls, parked, curves = (
        _table(results, name) for name in ("timeline", "walls", "parked_map", "learning")
    )
    if timeline.empty:
        return
    parked, walls = _first_method(results, parked), _first_method(results, walls)
    yield "over-time", _over_time(results, timeline)
    if len(parked):
        yield "parked-map", _parked_map(results, parked, walls)
    if len(curves):
        yield "learning", _learning(results, curves)
    if len(walls) and timeline["robot_x_m"].notna().any():
        yield "paths", _paths(results, timeline.dropna(subset="robot_x_m"), parked, walls)


def _table(results: Results, name: str) -> pd.DataFrame:
    return results.table(name, {key: [value] for key, value in points.every(results)[0].items()})


def _first_method(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    return table[table[results.method] == table[results.method].iloc[0]] if len(table) else table


def _by_method(results: Results, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups = {name: table[table[results.method] == name] for name in results.methods}
    return {name: rows for name, rows in groups.items() if len(rows)}


def _over_time(results: Results, timeline: pd.DataFrame) -> Figure:
    figure, (out, force) = style.panels(
        "People out, and the body forces on whoever is squeezed hardest, over time. Lines are means, and "
        "bands hold the middle 80% of the replications." + points.note(results),
        columns=2,
    )
    looks = style.looks(results.methods)
    for name, rows in _by_method(results, timeline).items():
        wide = rows.pivot(index="time_s", columns="replication", values=["evacuated", "force_n"])
        # A run ends when its room is empty, perhaps between two moments of the others.
        people, forces_n = wide["evacuated"].interpolate("index"), wide["force_n"].bfill().fillna(0)
        for axes, values in ((out, people), (force, forces_n / 1e3)):
            axes.plot(values.index, values.mean(axis=1), **looks[name].line)
            low, high = np.quantile(values, [0.1, 0.9], axis=1)
            axes.fill_between(values.index, low, high, color=looks[name].colour, alpha=0.1, linewidth=0)
    out.set(xlabel="Time (s)", ylabel="Evacuated (people)", xlim=0, ylim=0)
    force.set(xlabel="Time (s)", ylabel="Largest contact force (kN)", xlim=0, ylim=0)
    style.legend(figure, style.keys(looks, marked=False))
    return figure


def _parked_map(results: Results, parked: pd.DataFrame, walls: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(
        "People evacuated with the robot standing at each node from the start, on seeds of the search's own. "
        "The dotted line is the exit." + points.note(results),
        width_in=4.2,
        height_in=3.9,
    )
    figure.colorbar(_shade(axes, parked, cmap="viridis"), label="Evacuated (people)", aspect=30)
    _plan(axes, walls, parked["x_m"], parked["y_m"])
    axes.set(xlabel="x (m)", ylabel="y (m)")
    return figure


def _learning(results: Results, curves: pd.DataFrame) -> Figure:
    groups, looks = _by_method(results, curves), style.looks(results.methods)
    figure, panels = style.panels(
        "People evacuated in each episode of training, random moves included, and their running mean.",
        columns=len(groups),
        sharey=True,
    )
    for axes, (name, rows) in zip(panels, groups.items(), strict=True):
        smooth = rows["evacuated"].rolling(max(len(rows) // 20, 1), center=True, min_periods=1).mean()
        axes.plot(
            rows["episode"], rows["evacuated"], ".", color=looks[name].colour, alpha=0.25, markersize=2.5
        )
        axes.plot(rows["episode"], smooth, color=looks[name].colour)
        axes.set(title=style.short(name), xlabel="Episode", xlim=0)
    panels[0].set(ylabel="Evacuated (people)")
    return figure


def _paths(results: Results, timeline: pd.DataFrame, parked: pd.DataFrame, walls: pd.DataFrame) -> Figure:
    looks = style.looks(results.methods)
    shown = _by_method(results, timeline[timeline["replication"] < PATHS])
    starts = min(timeline["replication"].nunique(), PATHS)
    figure, panels = style.panels(
        "The robot's path in the first replications, from circle to square, with the people evacuated."
        + (" Darker ground is a better place to park." if len(parked) else "")
        + points.note(results),
        rows=starts,
        columns=len(shown),
        width_in=min(1 + 1.6 * len(shown), style.WIDTH_IN),
        height_in=0.6 + 1.9 * starts,
        sharex=True,
        sharey=True,
    )
    xs, ys = (np.r_[timeline[f"robot_{axis}"], parked.get(axis, [])] for axis in ("x_m", "y_m"))
    for column, (name, rows) in enumerate(shown.items()):
        for axes, (_, path) in zip(panels[column :: len(shown)], rows.groupby("replication"), strict=False):
            if len(parked):
                _shade(axes, parked, cmap="Greys", alpha=0.3)
            x, y, colour = path["robot_x_m"].to_numpy(), path["robot_y_m"].to_numpy(), looks[name].colour
            axes.plot(x, y, color=colour, linewidth=1.1)
            axes.plot(x[0], y[0], "o", markerfacecolor="white", markeredgecolor=style.INK)
            axes.plot(x[-1], y[-1], "s", color=colour, markeredgecolor=style.INK)
            axes.set_title(f"{style.short(name, 14)}: {path['evacuated'].iloc[-1]:.0f}")
            _plan(axes, walls, xs, ys)
    figure.supxlabel("x (m)")
    figure.supylabel("y (m)")
    return figure


def _shade(axes: Axes, parked: pd.DataFrame, **look: Any) -> Any:
    values = parked.pivot(index="y_m", columns="x_m", values="evacuated")
    return axes.pcolormesh(values.columns, values.index, values, shading="nearest", **look)


def _plan(axes: Axes, walls: pd.DataFrame, xs: Any, ys: Any) -> None:
    """The room round these points and the exit nearest to them."""
    ends = walls[["x", "y"]].to_numpy()
    lines = np.stack([ends, ends + walls[["dx", "dy"]].to_numpy()], axis=1)
    solid = walls["exit"].to_numpy() < 0
    axes.add_collection(LineCollection(list(lines[solid]), colors=style.INK, linewidths=2))
    for line in lines[~solid]:
        axes.add_line(Line2D(*line.T, color=style.INK, linestyle=":", linewidth=1))
    for x, y, radius in walls.loc[walls["radius"] > 0, ["x", "y", "radius"]].to_numpy():
        axes.add_patch(Circle((x, y), radius, color=style.INK))
    door = min(lines[~solid], key=lambda line: math.dist(line.mean(axis=0), (np.mean(xs), np.mean(ys))))
    shown = np.r_[np.c_[xs, ys], door]
    xlim, ylim = np.c_[shown.min(axis=0) - 0.3, shown.max(axis=0) + 0.3]
    axes.set(xlim=xlim, ylim=ylim, aspect="equal")
    axes.grid(visible=False)


def extras(results: Results, folder: Path) -> Iterator[tuple[Path, str]]:
    """An animation of the first replication, with the controllers side by side."""
    people, walls, timeline = (_table(results, name) for name in ("people", "walls", "timeline"))
    if people.empty:
        return
    rooms = dict(list(_by_method(results, walls).items())[:PANELS])
    times = np.unique(people["time_s"])
    films = []
    for name, room in rooms.items():
        moments = timeline[(timeline[results.method] == name) & (timeline["replication"] == 0)]
        films.append(_film(name, room, people[people[results.method] == name], moments, times))
    columns = 2 if len(films) == 4 else min(len(films), 3)
    frames = [_tiled(pictures, columns) for pictures in zip(*films, strict=True)]
    stream, path = io.BytesIO(), folder / "evacuation.gif"
    frames[0].save(
        stream, "GIF", save_all=True, append_images=frames[1:], duration=FRAME_MS, loop=0, optimize=False
    )
    write_atomically(path, stream.getvalue())
    yield path, "The first replication. The square is the robot." + points.note(results)


def _film(
    name: str, walls: pd.DataFrame, people: pd.DataFrame, moments: pd.DataFrame, times: Any
) -> Iterator[Image.Image]:
    canvas = drawing.whole_room(walls[["x", "y", "dx", "dy", "radius", "exit"]].to_records(), PANEL_PIXELS)
    when = people["time_s"].to_numpy()
    bodies = people[["x_m", "y_m", "radius_m"]].set_axis(["x", "y", "radius"], axis=1).to_records()
    rows = moments[["evacuated", "robot_x_m", "robot_y_m", "robot_half_m"]].to_numpy()
    for time_s in times:
        out, x, y, half = rows[np.searchsorted(moments["time_s"], time_s, side="right") - 1]
        room = canvas.draw(bodies[when == time_s], None if math.isnan(x) else (x, y, half))
        picture = Image.new("L", (PANEL_PIXELS, room.height + TITLE_PIXELS), drawing.FLOOR)
        picture.paste(room, (0, TITLE_PIXELS))
        pen = ImageDraw.Draw(picture)
        pen.fontmode = "1"  # smoothed edges would be other colours of the palette
        pen.text(
            (6, 6), f"{style.short(name, 18)}: {out:.0f} out at {time_s:.0f} s", drawing.WALL, font_size=13
        )
        yield picture


def _tiled(pictures: tuple[Image.Image, ...], columns: int) -> Image.Image:
    width, height = pictures[0].width, max(picture.height for picture in pictures)
    sheet = Image.new("L", (columns * width, math.ceil(len(pictures) / columns) * height), drawing.FLOOR)
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    sheet.putpalette(drawing.PALETTE)
    return sheet
