"""The finished runs of an experiment, as tables."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vecsim.errors import InputError, suggest
from vecsim.experiment import statistics
from vecsim.experiment.files import write_atomically
from vecsim.experiment.manifest import Manifest
from vecsim.experiment.saved import RUNS, RunKey, SavedRun, read_runs
from vecsim.experiment.spreadsheet import csv_text
from vecsim.study import Metric

SCENARIO = "scenario.yaml"
Where = Mapping[str, Any]
"""Picks runs by columns of `Results.runs`: `{"scheduler": ["mcts", "greedy"], "replication": 0}`."""


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """A results folder, or several side by side. Every table is in the order of the scenario."""

    folder: Path
    manifest: Manifest
    saved: list[SavedRun]
    workloads: dict[tuple[int, str], str]
    """By point and label. Runs of equal workloads form pairs."""
    scenario_yaml: str = ""
    withheld: tuple[str, ...] = ()
    """Columns that would mislead here, and so are in no table."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, folder: Path, manifest: Manifest, runs: dict[RunKey, SavedRun]) -> "Results":
        if not runs:
            raise InputError(f"{folder} holds no finished run in {RUNS}/")
        place = {label: index for index, label in enumerate(manifest.labels)}
        for key, run in runs.items():
            if key.label not in place or key.point >= len(manifest.points):
                raise InputError(f"{run.file} is of another experiment; `vecsim compare` joins folders")
        order = sorted(runs, key=lambda key: (key.point, place[key.label], key.replication))
        workloads = {(key.point, key.label): manifest.points[key.point].workload for key in order}
        text = (folder / SCENARIO).read_text("utf-8", "replace") if (folder / SCENARIO).is_file() else ""
        return cls(folder, manifest, [runs[key] for key in order], workloads, text)

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def kind(self) -> str:
        return self.manifest.kind

    @property
    def versions(self) -> dict[str, str]:
        return self.manifest.versions

    @property
    def method(self) -> str:
        """The column of the labels: scheduler, forecaster or controller."""
        return self.manifest.method

    @cached_property
    def methods(self) -> list[str]:
        """The labels that have a run."""
        present = {run.key.label for run in self.saved}
        return [label for label in self.manifest.labels if label in present]

    @property
    def baseline(self) -> str:
        """The chosen label, or else the first, which stays the first when more are added."""
        return next((label for label in self.methods if label == self.manifest.baseline), self.methods[0])

    @property
    def metrics(self) -> list[Metric]:
        """What methods are compared on. The first decides the verdict."""
        return [metric for metric in self.manifest.metrics if metric.name in self._values]

    @cached_property
    def swept(self) -> list[str]:
        """The columns of the swept keys. One that a study also measures, such as `tasks`, has a prefix."""
        taken = {*self._values, "replications", "baseline"}
        return [f"sweep.{key}" if key in taken else key for key in self.manifest.swept]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run."""
        return self._labelled(self._values)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each point and method: every column's mean, and as `*_ci95` its 95% half-width."""
        return self._labelled(statistics.summarise(self._values))

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each point, method and metric: the method less the baseline, with a verdict."""
        return self._labelled(
            statistics.differences(self._values, self.metrics, self.baseline, self.workloads)
        )

    @cached_property
    def warnings(self) -> list[str]:
        """What to know before trusting the numbers."""
        return [*self.notes, *self.gaps(), *self._from_runs()]

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """Every task of every run. For a large experiment use `read_tasks`."""
        return self.read_tasks()

    def gaps(self) -> list[str]:
        """Where the runs fall short of what was asked for."""
        return [*self._missing(), *self._imprecise()]

    def against(self, baseline: str) -> "Results":
        """The same results with another baseline."""
        label = label_among(baseline, self.methods)
        return replace(self, manifest=self.manifest.model_copy(update={"baseline": label}))

    def write_csv(self) -> None:
        """Write runs.csv, summary.csv and differences.csv."""
        for name in ("runs", "summary", "differences"):
            write_atomically(self.folder / f"{name}.csv", csv_text(getattr(self, name)))

    def table(self, name: str, where: Where | None = None) -> pd.DataFrame:
        """One of the study's small tables, over the runs that have it. Empty if none does."""
        tables = ((run.key, run.table(name)) for run in self._selected(where))
        found = {key: table for key, table in tables if table is not None}
        if not found:
            return pd.DataFrame()
        frame = pd.concat(map(pd.DataFrame, found.values()), ignore_index=True)
        return self._keyed(frame, list(found), [len(table) for table in found.values()], categorical=False)

    def read_tasks(self, columns: Sequence[str] | None = None, where: Where | None = None) -> pd.DataFrame:
        """The task records, or only some columns or runs of them."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        if self.kind != "offloading":
            raise InputError(f"a {self.kind} experiment has no task records; see .runs and .table(name)")
        if not (runs := self._selected(where)):
            raise InputError(f"no run matches {where}")
        try:
            known = pq.read_schema(runs[0].records).names
            for column in set(columns or ()) - set(known):
                raise InputError(f"tasks have no column '{column}'; {suggest(column, known)}")
            tables = [pq.ParquetFile(run.records).read(columns) for run in runs]
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"cannot read the task records of {self.folder}: {error}") from error
        frame = pa.concat_tables(tables, promote_options="permissive").to_pandas()
        return self._keyed(frame, [run.key for run in runs], list(map(len, tables)), categorical=True)

    def __repr__(self) -> str:
        return f"<Results of {self.name}: {len(self.saved)} runs of {', '.join(self.methods)}>"

    @cached_property
    def _values(self) -> pd.DataFrame:
        keys = [run.key for run in self.saved]
        index = pd.MultiIndex.from_tuples(keys, names=["point", "method", "replication"])
        rows = pd.DataFrame([run.row for run in self.saved], index)
        return rows.drop(columns=list(self.withheld), errors="ignore")

    def _selected(self, where: Where | None) -> list[SavedRun]:
        chosen = np.ones(len(self.saved), dtype=bool)
        for column, values in (where or {}).items():
            if column not in self.runs:
                raise InputError(f"runs have no column '{column}'; {suggest(column, self.runs.columns)}")
            chosen &= self.runs[column].isin(values if pd.api.types.is_list_like(values) else [values])
        return list(itertools.compress(self.saved, chosen))

    def _key_columns(self, points: Sequence[int], labels: Sequence[str]) -> dict[str, pd.Series]:
        values = [self.manifest.points[point].values for point in points]
        columns = {key: pd.Series([row[i] for row in values]) for i, key in enumerate(self.swept)}
        return columns | {self.method: pd.Series(labels, dtype=str)}

    def _labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with swept values and labels in place of its index."""
        flat = frame.reset_index()
        keys = pd.DataFrame(self._key_columns(flat.pop("point").tolist(), flat.pop("method").tolist()))
        return pd.concat([keys, flat], axis=1)

    def _keyed(
        self, frame: pd.DataFrame, keys: list[RunKey], lengths: list[int], categorical: bool
    ) -> pd.DataFrame:
        """The rows of several runs, each with the swept values, label and replication of its run."""
        points, labels, replications = zip(*keys, strict=True)
        columns: dict[str, Any] = self._key_columns(points, labels)
        if categorical:
            text = {name: column for name, column in columns.items() if column.dtype.kind not in "if"}
            columns |= {name: pd.Categorical(column, column.unique()) for name, column in text.items()}
        per_run = pd.DataFrame(columns | {"replication": replications})
        repeated = per_run.iloc[np.repeat(np.arange(len(keys)), lengths)].reset_index(drop=True)
        return pd.concat([repeated, frame.drop(columns=[*self.withheld, *per_run], errors="ignore")], axis=1)

    def _missing(self) -> Iterator[str]:
        have = {run.key for run in self.saved}
        missing = [
            label
            for index, point in enumerate(self.manifest.points)
            for label in point.methods
            for replication in range(self.manifest.replications[label])
            if (index, label, replication) not in have
        ]
        if missing:
            labels = ", ".join(dict.fromkeys(missing))
            yield f"{len(missing)} of {len(missing) + len(have)} runs have not been made ({labels})"

    def _imprecise(self) -> Iterator[str]:
        if self.manifest.precision is None:
            return
        metric, within = self.manifest.precision
        wide = self.summary[self.summary[f"{metric}_ci95"] > within * self.summary[metric].abs()]
        if len(wide):
            labels = ", ".join(wide[self.method].unique())
            yield f"{metric} needs more replications to be known to within {within * 100:g}% ({labels})"

    def _from_runs(self) -> Iterator[str]:
        warned = defaultdict(list)
        for run in self.saved:
            for warning in run.warnings:
                warned[warning].append(run.key)
        for warning, keys in warned.items():
            if len(keys) == len(self.saved):
                yield warning
                continue
            where = ", ".join(dict.fromkeys(key.label for key in keys))
            points = list(dict.fromkeys(key.point for key in keys))
            if len(points) < len(self.manifest.points):
                shown = "; ".join(describe_point(self.manifest, point) for point in points[:3])
                where += f" at {shown}" + (f" and {len(points) - 3} more points" if len(points) > 3 else "")
            yield f"{warning} ({len(keys)} of {len(self.saved)} runs: {where})"


def label_among(baseline: str, labels: Sequence[str]) -> str:
    """The label that a user means as the baseline, whatever its letter case."""
    for label in sorted(labels, key=lambda label: label != baseline):
        if label.casefold() == baseline.casefold():
            return label
    raise InputError(f"unknown baseline '{baseline}'; {suggest(baseline, labels)}")


def describe_point(manifest: Manifest, point: int) -> str:
    values = manifest.points[point].values
    return ", ".join(f"{key} = {value}" for key, value in zip(manifest.swept, values, strict=True))


def open_folder(folder: Path) -> Results:
    """Read what has finished, from the runs' own files: they are complete even after a kill."""
    runs = read_runs(folder)  # first, as a running command writes the manifest before the runs it covers
    return Results.of(folder, Manifest.read(folder), runs)
