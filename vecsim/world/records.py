"""Ended tasks, as they come: streamed to Parquet, and summed for the run's row and small tables."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vecsim.model.outcome import OUTCOMES, STAGES, Outcome
from vecsim.model.problem import Place
from vecsim.world.state import STAMPS, State

Columns = dict[str, np.ndarray]
ROW_GROUP = 65_536
PLACES = tuple(place.name.lower() for place in Place)


def task_columns(tasks: np.ndarray, state: State) -> Columns:
    """The public columns of those of these TASK records that were made after the warm-up."""
    counted = tasks["created"] >= state.warmup_s
    rows = slice(None) if counted.all() else np.flatnonzero(counted)

    def field(name: str) -> np.ndarray:
        return np.ascontiguousarray(
            tasks[name][rows], np.float64 if tasks.dtype[name].kind == "f" else np.int32
        )

    ended = field("ended")
    stamps = [np.minimum(tasks[stamp][rows], ended) for stamp in STAMPS]
    server, lane = field("computer"), field("lane")
    on_vehicle, elsewhere = field("energy_vehicle"), field("energy_infrastructure")
    return {
        "task": tasks["number"][rows].astype(np.int64),
        "type": field("kind"),
        "vehicle": state.trips["vehicle"][field("trip")].astype(np.int32),
        "created_s": stamps[0],
        "x_m": tasks["x"][rows].astype(np.float32),
        "y_m": tasks["y"][rows].astype(np.float32),
        "size_bit": field("size"),
        "cycles": field("cycles"),
        "deadline_s": field("deadline") - stamps[0],
        "importance": field("importance"),
        "clip": field("clip"),
        "rsu": field("rsu"),
        "server": server,
        "place": field("place"),
        "lane": np.where(server >= 0, lane - state.computers["first_lane"][server], -1).astype(np.int32),
        "speed": field("speed"),
        "quality": field("quality"),
        **{f"{stage}_s": end - start for stage, start, end in zip(STAGES, stamps, stamps[1:], strict=False)},
        "latency_s": ended - stamps[0],
        "energy_vehicle_j": on_vehicle,
        "energy_infrastructure_j": elsewhere,
        "energy_j": on_vehicle + elsewhere,
        "utility": field("utility"),
        "outcome": field("outcome"),
    }


def task_table(columns: Columns, types: Sequence[str]) -> pa.Table:
    """The columns with names in place of codes."""
    named = {
        column: pa.DictionaryArray.from_arrays(
            columns[column].astype(np.int8), list(names), mask=columns[column] < 0
        )
        for column, names in (("type", types), ("place", PLACES), ("outcome", OUTCOMES))
    }
    arrays = {name: named[name] if name in named else pa.array(column) for name, column in columns.items()}
    # Columns that cannot hold a null are quicker to write.
    schema = pa.schema(pa.field(name, array.type, name == "place") for name, array in arrays.items())
    return pa.table(arrays, schema)


class TaskFile:
    def __init__(self, path: Path | None, types: Sequence[str]) -> None:
        self.path, self.types = path, types
        self.writer: pq.ParquetWriter | None = None
        self.waiting: list[pa.Table] = []

    def add(self, columns: Columns) -> None:
        if self.path is None:
            return
        self.waiting.append(task_table(columns, self.types))
        if sum(map(len, self.waiting)) >= ROW_GROUP:
            self._write()

    def close(self) -> None:
        if self.waiting:
            self._write()
        if self.writer:
            self.writer.close()

    def _write(self) -> None:
        table, self.waiting = pa.concat_tables(self.waiting), []
        if self.writer is None:
            # Most columns are random doubles, on which dictionaries and statistics would only cost time.
            named = ["type", "place", "outcome"]
            self.writer = pq.ParquetWriter(
                self.path, table.schema, compression="lz4", use_dictionary=named, write_statistics=False
            )
        self.writer.write_table(table)


class Histogram:
    """Latencies in bins 0.1% wide, from a microsecond to thirty years."""

    LEAST_S, WIDTH, BINS = 1e-6, math.log(1.001), 35_000

    def __init__(self) -> None:
        self.counts = np.zeros(self.BINS, np.int64)

    def add(self, latency_s: np.ndarray) -> None:
        bins = np.log(np.maximum(latency_s, self.LEAST_S) / self.LEAST_S) / self.WIDTH
        self.counts += np.bincount(
            np.minimum(bins + 0.5, self.BINS - 1).astype(np.int64), minlength=self.BINS
        )

    def table(self) -> Columns:
        bins = np.flatnonzero(self.counts)
        return {"latency_s": self.LEAST_S * np.exp(bins * self.WIDTH), "tasks": self.counts[bins]}

    def percentile(self, percent: float) -> float:
        """Between the two nearest ranks, as NumPy's is."""
        latency_s, counts = self.table().values()
        if not len(counts):
            return math.nan
        rank = (counts.sum() - 1) * percent / 100
        low, high = latency_s[
            np.searchsorted(counts.cumsum(), [math.floor(rank), math.ceil(rank)], side="right")
        ]
        return float(low + (high - low) * (rank % 1))


def finished(columns: Columns) -> np.ndarray:
    return columns["outcome"] <= Outcome.LATE
