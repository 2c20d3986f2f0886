"""The data of the page's replay: the first replication at the first point, in whole numbers."""

from typing import Any

import numpy as np
import pandas as pd

from vecsim.experiment.results import Results
from vecsim.report import style
from vecsim.report.layout import first_layout

MOST_FRAMES = 240
MOST_READINGS = 500_000  # servers times frames times schedulers; about 3 MB


def replay(results: Results) -> dict[str, Any] | None:
    layout = first_layout(results)
    rsus, timeline = layout.table("rsus"), layout.of_all("timeline")
    if rsus.empty or timeline.empty:
        return None
    times = np.unique(timeline["time_s"])
    servers = int(timeline["server"].max()) + 1
    names = list(timeline[results.method].unique())
    stride = -(-len(times) // int(np.clip(MOST_READINGS // (servers * len(names)), 1, MOST_FRAMES)))
    frames = times[::stride]
    timeline = timeline.assign(frame=np.searchsorted(times, timeline["time_s"]) // stride)
    looks = style.looks(results.methods)
    return {
        "note": layout.note,
        "times": frames.round(6).tolist(),
        "rsus": _rows(rsus.replace({"radius_m": {np.inf: -1}}), ["x_m", "y_m", "radius_m"]),
        "links": _rows(layout.table("links"), ["x0_m", "y0_m", "x1_m", "y1_m"]),
        "vehicles": _vehicles(layout.table("tracks"), frames),
        "outages": _outages(layout.table("outages"), frames[-1]),
        "schedulers": [
            {"name": name, "colour": looks[str(name)].colour, **_load(own, len(frames), servers)}
            for name, own in timeline.groupby(results.method, sort=False)
        ],
    }


def _rows(table: pd.DataFrame, columns: list[str]) -> list[list[int]]:
    return table[columns].to_numpy(float).round().astype(int).tolist() if len(table) else []


def _vehicles(tracks: pd.DataFrame, frames: np.ndarray) -> list[list[int]]:
    """For each frame: number, x, y, number, x, y and so on."""
    if tracks.empty:
        return [[] for _ in frames]
    times = tracks["time_s"].to_numpy()
    rows = np.column_stack([pd.factorize(tracks["vehicle"])[0], tracks[["x_m", "y_m"]].round()]).astype(int)
    # A fine timeline has more moments than the tracks, so a frame takes the first sample that falls in it.
    frame = np.searchsorted(frames, times, side="right") - 1
    first = times == tracks["time_s"].groupby(frame).transform("min").to_numpy()
    return [rows[first & (frame == each)].ravel().tolist() for each in range(len(frames))]


def _outages(outages: pd.DataFrame, last_s: float) -> list[list[Any]]:
    if outages.empty:
        return []
    outages = outages[outages["start_s"] <= last_s].assign(end_s=outages["end_s"].clip(upper=last_s + 1))
    return outages[["rsu", "what", "start_s", "end_s"]].round(3).to_numpy().tolist()


def _load(timeline: pd.DataFrame, frames: int, servers: int) -> dict[str, list[list[int]]]:
    """By frame and server: utilisation in percent, and tasks waiting in tenths."""
    means = timeline.groupby(["frame", "server"])[["utilisation", "queue"]].mean()
    means = means.reindex(pd.MultiIndex.from_product([range(frames), range(servers)])).fillna(0)
    return {
        name: (scale * means[column].to_numpy()).round().astype(int).reshape(frames, servers).tolist()
        for name, column, scale in (("busy", "utilisation", 100), ("waiting", "queue", 10))
    }
