"""One finished run on disk: its row, its warnings and its small tables, in one file."""

import hashlib
import io
import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vecsim.study import Run

RUNS, TASKS, PROBLEMS = "runs", "tasks", "problems"
_HEAD = "run.json"


class RunKey(NamedTuple):
    point: int
    label: str
    replication: int

    @property
    def stem(self) -> str:
        """A file name that is safe, and differs between labels also where letter case is ignored."""
        name = re.sub(r"[^a-z0-9]+", "-", self.label.casefold())[:40].strip("-")
        if name != self.label:
            name += f"_{hashlib.sha256(self.label.encode()).hexdigest()[:10]}"
        return f"{name}_p{self.point}_r{self.replication}"


@dataclass(frozen=True, slots=True)
class SavedRun:
    key: RunKey
    row: dict[str, float]
    warnings: tuple[str, ...]
    file: Path

    @property
    def records(self) -> Path:
        return self.file.parents[1] / TASKS / f"{self.file.stem}.parquet"

    def table(self, name: str) -> np.ndarray | None:
        """A small table as a structured array, if the run has it."""
        with np.load(self.file, allow_pickle=False) as archive:
            return archive.get(name)


def pack(key: RunKey, run: Run, records: Path | None = None) -> bytes:
    """A NumPy archive with one structured array a table, and the rest as JSON."""
    head = {"key": key, "row": run.row, "warnings": run.warnings, "record_bytes": _size(records)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_HEAD, json.dumps(head))
        for name, table in run.tables.items():
            columns = {heading: _column(values) for heading, values in table.items()}
            types = [(heading, column.dtype) for heading, column in columns.items()]
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, np.rec.fromarrays(list(columns.values()), types), allow_pickle=False)
    return buffer.getvalue()


def read_runs(folder: Path) -> dict[RunKey, SavedRun]:
    """The runs that are whole. One whose files were cut short counts as not made."""
    runs = filter(None, map(_read, (folder / RUNS).glob("[!.]*.npz")))
    return {run.key: run for run in runs}


def _read(file: Path) -> SavedRun | None:
    try:
        with zipfile.ZipFile(file) as archive:
            head = json.loads(archive.read(_HEAD))
    except (zipfile.BadZipFile, KeyError):  # cut short, or an archive of the user's own
        return None
    run = SavedRun(RunKey(*head["key"]), head["row"], tuple(head["warnings"]), file)
    # Records that are gone altogether were deleted, to save space.
    size = _size(run.records)
    return run if size is None or size >= (head.get("record_bytes") or 0) else None


def _size(file: Path | None) -> int | None:
    return file.stat().st_size if file is not None and file.exists() else None


def _column(values: ArrayLike) -> np.ndarray:
    column = np.asarray(values)
    return column.astype(str) if column.dtype == object else column
