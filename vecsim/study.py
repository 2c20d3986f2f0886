"""What a study gives the runner. Running, sweeping, statistics and reporting are the same for all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from vecsim.model.arrays import Table
from vecsim.model.streams import Streams
from vecsim.scenario.settings import Method


@dataclass(frozen=True)
class Metric:
    """A column of runs.csv on which methods are compared."""

    name: str
    label: str
    unit: str = ""
    better: Literal["higher", "lower"] | None = None


@dataclass(frozen=True)
class Job:
    """One method on one replication of one point of a sweep."""

    settings: Any  # the study's own subclass of `Settings`
    method: Method
    replication: int = 0
    records: Path | None = None  # a Parquet file for a table too large to hold, such as the tasks
    problems: Path | None = None  # a folder for the decision problems, if they are wanted

    @property
    def streams(self) -> Streams:
        return Streams(self.settings.seed, self.replication)


@dataclass(frozen=True)
class Run:
    """What a job gives: its row of runs.csv, small tables for figures, and warnings for the user."""

    row: dict[str, float]
    tables: dict[str, Table] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


class Study(Protocol):
    """The module `study` of a study's package."""

    METHOD: str  # the method's column in runs.csv
    METRICS: Sequence[Metric]  # the first decides the verdict

    def catalogue(self) -> dict[str, dict[str, str]]:
        """Built-in methods and models: heading, then name, then one line on it."""

    def prepare(self, points: Sequence[Any]) -> list[Any]:
        """Check every point's methods and files, and fill in what a whole experiment shares."""

    def describe(self, settings: Any) -> dict[str, str]:
        """Facts about a prepared point, for `vecsim check`."""

    def warm_up(self, job: Job) -> None:
        """Import and compile what the job needs, off the run's clock. Cheap the second time."""

    def run(self, job: Job) -> Run:
        """The same job gives the same run, timings apart."""
