"""An RSU's energy or load over time, from the results folder of an offloading experiment."""

import json
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vecsim.errors import InputError, suggest
from vecsim.model.arrays import Floats

T = TypeVar("T")
# For each quantity: its column in the timeline, and its name as a series.
QUANTITIES = {
    "energy": ("energy_j", "energy (J)"),
    "utilisation": ("utilisation", "utilisation"),
    "tasks": ("tasks", "tasks"),
    "queue": ("queue", "tasks waiting"),
}


@dataclass(frozen=True)
class SiteLoad:
    name: str
    start_s: float
    step_s: float
    values: Floats


def read_site_load(
    folder: Path,
    quantity: str = "energy",
    rsu: int | None = None,
    scheduler: str | None = None,
    point: int | None = None,
) -> SiteLoad:
    """One RSU's timeline in replication 0, or all RSUs' sum (for utilisation, their mean)."""
    column, name = QUANTITIES[quantity]
    try:
        with np.load(_run_file(folder, scheduler, point), allow_pickle=False) as archive:
            timeline, rsus = archive["timeline"], archive["rsus"]["rsu"]
    except (OSError, zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"cannot read the timeline in {folder}: {error}") from error
    if rsu is not None and rsu not in rsus:
        raise InputError(f"{folder} has no RSU {rsu}: they are numbered 0 to {rsus.max()}")
    rows: NDArray[Any] = timeline[np.isin(timeline["server"], rsus if rsu is None else [rsu])]
    times, bins = np.unique(rows["time_s"], return_inverse=True)
    if len(times) < 2:
        raise InputError(f"the timeline in {folder} has one bin: run it with a shorter timeline_step")
    values = np.bincount(bins, rows[column]) / (np.bincount(bins) if quantity == "utilisation" else 1)
    site = "all RSUs" if rsu is None else f"RSU {rsu}"
    return SiteLoad(f"{site}: {name}", float(times[0]), float(times[1] - times[0]), values)


def _run_file(folder: Path, scheduler: str | None, point: int | None) -> Path:
    files = {}
    for file in sorted(folder.glob("runs/[!.]*_r0.npz")):
        with zipfile.ZipFile(file) as archive:
            if "timeline.npy" in archive.namelist():
                at, label, _ = json.loads(archive.read("run.json"))["key"]
                files[label, at] = file
    if not files:
        raise InputError(f"{folder} holds no finished run of an offloading experiment")
    scheduler = _one(folder, "scheduler", scheduler, (label for label, _ in files))
    return files[scheduler, _one(folder, "point", point, (at for label, at in files if label == scheduler))]


def _one(folder: Path, key: str, wanted: T | None, found: Iterable[T]) -> T:
    present = list(dict.fromkeys(found))
    if wanted is None and len(present) > 1:
        listed = ", ".join(map(str, present[:10]))
        raise InputError(f"{folder} has several {key}s ({listed}): choose one with '{key}'")
    if wanted is not None and wanted not in present:
        raise InputError(f"{folder} has no {key} '{wanted}'; {suggest(wanted, map(str, present))}")
    return present[0] if wanted is None else wanted
