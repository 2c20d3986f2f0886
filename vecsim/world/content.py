"""What tasks take from files: clips of video, and logs to replay."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vecsim.errors import SettingError, suggest
from vecsim.model.arrays import Floats
from vecsim.readers.spelling import DateOrder
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.tasks import Log

if TYPE_CHECKING:
    from vecsim.readers.task_logs import TaskLog


class Clips:
    """The clips of all video task types, numbered through, and the classes of detector that they share."""

    def __init__(self, settings: OffloadingSettings) -> None:
        self.tables = {}
        for name, kind in settings.tasks.items():
            if kind.video:
                from vecsim.video.workload import clip_table

                self.tables[name] = clip_table(kind.video)
        counts = [len(table.size_bit) for table in self.tables.values()]
        self.first = dict(zip(self.tables, np.cumsum([0, *counts]).tolist(), strict=False))
        scored = {name: table for name, table in self.tables.items() if table.classes}
        self.classes: tuple[str, ...] = next((table.classes for table in scored.values()), ())
        self.people = np.zeros(sum(counts))
        self.found = np.zeros((sum(counts), len(self.classes)))
        self.cycles = np.full_like(self.found, -1)
        for name, table in scored.items():
            if table.classes != self.classes:
                raise SettingError(("tasks", name, "video", "classes"), f"must be {', '.join(self.classes)}")
            rows = slice(self.first[name], self.first[name] + len(table.size_bit))
            self.people[rows], self.found[rows] = table.people, table.found
            if not (settings.tasks[name].cycles_per_bit or settings.tasks[name].cycles):
                self.cycles[rows] = table.cycles
        self.quality: Floats = np.mean([table.quality for table in scored.values()] or [np.zeros(0)], axis=0)
        for name in self.tables.keys() - scored.keys():
            if not (settings.tasks[name].cycles_per_bit or settings.tasks[name].cycles):
                raise SettingError(
                    ("tasks", name, "cycles_per_bit"), "is required, unless the video has classes"
                )

    def detectors(self, names: tuple[str, ...] | None, key: tuple[str | int, ...]) -> list[int]:
        """The numbers of the classes that a section of computers names; [-1] where there are none."""
        if not self.classes and names is None:
            return [-1]
        for name in names or ():
            if name not in self.classes:
                raise SettingError(
                    (*key, "class"), f"no video has a class '{name}'; {suggest(name, self.classes)}"
                )
        if names is None:
            raise SettingError(
                (*key, "class"), f"is required with this video; choose from {', '.join(self.classes)}"
            )
        return [self.classes.index(name) for name in names]


def task_log(log: Log) -> "TaskLog":
    """Read once for each version of the file."""
    return _read(log.file, tuple((log.columns or {}).items()), log.dates, log.file.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _read(
    file: Path, columns: tuple[tuple[str, str | int], ...], dates: DateOrder, _modified_ns: int
) -> "TaskLog":
    from vecsim.readers.task_logs import read_task_log

    return read_task_log(file, dict(columns) or None, dates)
