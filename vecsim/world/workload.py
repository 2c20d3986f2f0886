"""The tasks of one replication, drawn in blocks. They do not depend on the scheduler."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.model.streams import Streams
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.tasks import Service
from vecsim.world import arrivals, content
from vecsim.world.layout import Layout
from vecsim.world.state import LIVE, STAMPS, TASK, WHOLE

BLOCK = 8192
Columns = dict[str, np.ndarray]

BLANK = np.zeros(1, TASK)
for _name in (*STAMPS, "rate", "server_fails"):
    BLANK[_name] = np.inf
for _name in ("clip", "service", "job", "step", "rsu", "computer", "place", "lane", "room", "peer"):
    BLANK[_name] = -1
BLANK["share"], BLANK["uploads"], BLANK["status"], BLANK["speed"] = 1, True, LIVE, np.nan


def decision_times(created: Floats, interval_s: float) -> Floats:
    """The next multiple of the interval."""
    if interval_s == 0:
        return created
    return np.maximum(created, np.ceil(created / interval_s - 1e-9) * interval_s)


def most_steps(settings: OffloadingSettings) -> int:
    return max(kind.split or len(kind.steps or ()) for kind in settings.tasks.values())


def _block_tasks(settings: OffloadingSettings) -> int:
    """Each step takes a slot too."""
    return max(1, 4 * BLOCK // max(4, most_steps(settings)))


def popularity(service: Service) -> Floats:
    weights = np.arange(1.0, service.count + 1) ** -service.zipf
    return weights / weights.sum()


def blocks(
    settings: OffloadingSettings, layout: Layout, clips: content.Clips, streams: Streams
) -> Iterator[np.ndarray]:
    """Records of tasks in order of creation. Tasks that are decided together are in one block."""
    sources = [_source(name, settings, layout, clips, streams) for name in settings.tasks]
    waiting: list[Columns] = []
    reached = dict.fromkeys(sources, -np.inf)  # each has given all its tasks from before this time
    interval_s, enough, count = settings.decisions.interval, _block_tasks(settings), 0
    while reached:
        slowest = min(reached, key=reached.__getitem__)
        drawn = next(slowest, None)
        if drawn is None:
            del reached[slowest]
        elif len(drawn["created"]):
            waiting.append(drawn)
            reached[slowest] = drawn["created"][-1]
        if not waiting or (reached and sum(len(part["created"]) for part in waiting) < enough):
            continue
        horizon = decision_times(np.array([min(reached.values(), default=np.inf)]), interval_s)[0]
        cuts = [np.searchsorted(decision_times(part["created"], interval_s), horizon) for part in waiting]
        if sum(cuts):
            yield _records([_part(part, slice(cut)) for part, cut in zip(waiting, cuts, strict=True)], count)
            count += sum(cuts)
            rests = (_part(part, slice(cut, None)) for part, cut in zip(waiting, cuts, strict=True))
            waiting = [rest for rest in rests if len(rest["created"])]


def _part(columns: Columns, rows: slice) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _records(parts: list[Columns], first_number: int) -> np.ndarray:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.lexsort([columns["kind"], columns["created"]]) if np.ptp(columns["kind"]) else slice(None)
    records = BLANK.repeat(len(columns["created"]))
    for name, column in columns.items():
        records[name] = column[order]
    records["number"] = np.arange(first_number, first_number + len(records))
    return records


def _source(
    name: str, settings: OffloadingSettings, layout: Layout, clips: content.Clips, streams: Streams
) -> Iterator[Columns]:
    """The tasks of one type."""
    draws, kind = _Draws(name, settings, clips, streams), settings.tasks[name]
    enough = _block_tasks(settings)
    if kind.log:
        times, trips, rows = arrivals.logged(name, settings, layout, streams)
        columns = log_columns(name, settings)
        for start in range(0, len(rows), enough):
            part = slice(start, start + enough)
            yield draws.tasks(
                times[part], trips[part], {key: column[rows[part]] for key, column in columns.items()}
            )
        return
    block = max(1, int(enough / len(settings.tasks) / max(1.0, kind.burst.mean)))
    bursts = arrivals.timed(kind, layout) if kind.at else arrivals.poisson(name, kind, layout, streams, block)
    for times, trips in bursts:
        counts = np.rint(draws.one("burst", len(times))).astype(np.int64)
        yield draws.tasks(times.repeat(counts), trips.repeat(counts), {})


def log_columns(name: str, settings: OffloadingSettings) -> Columns:
    """What a task type's log gives, by the key that each column stands in for."""
    kind = settings.tasks[name]
    if not kind.log:
        return {}
    log = content.task_log(kind.log)
    given = {"size": log.size_bit, "cycles": log.cycles, "deadline": log.deadline_s}
    given |= {"importance": log.importance, "result_size": log.result_bit}
    columns = {key: column for key, column in given.items() if column is not None}
    if "size" not in columns and not kind.size:
        raise SettingError(("tasks", name, "size"), "is required, since the log has no such column")
    if "cycles" not in columns and not (kind.cycles or kind.cycles_per_bit):
        raise SettingError(("tasks", name, "cycles_per_bit"), "is required, since the log has no cycles")
    return columns


class _Draws:
    """The attributes of one type's tasks, each from a stream of its own."""

    def __init__(
        self, name: str, settings: OffloadingSettings, clips: content.Clips, streams: Streams
    ) -> None:
        self.kind, self.number = settings.tasks[name], list(settings.tasks).index(name)
        self.stream = cache(lambda purpose: streams("tasks", name, purpose))
        self.table, self.first_clip = clips.tables.get(name), clips.first.get(name, 0)
        earlier = list(settings.tasks.values())[: self.number]
        self.first_service = sum(kind.service.count for kind in earlier if kind.service)

    def one(self, key: str, count: int) -> Floats:
        return getattr(self.kind, key).sample(self.stream(key), count)

    def tasks(self, created: Floats, trips: np.ndarray, given: Columns) -> Columns:
        kind, count = self.kind, len(created)
        clip = service = np.full(count, -1)
        if self.table is not None:
            picks = (self.stream("clip").random(count) * len(self.table.size_bit)).astype(np.int64)
            clip = self.first_clip + picks
            given = {"size": self.table.size_bit[picks], "importance": self.table.importance[picks]}
            if not (kind.cycles or kind.cycles_per_bit):
                given["cycles"] = self.table.cycles[picks].mean(axis=1)
        if kind.service:
            edges = popularity(kind.service).cumsum()[:-1]
            service = self.first_service + np.searchsorted(edges, self.stream("service").random(count))

        def column(key: str, default: float = np.inf) -> Floats:
            if key in given:
                return given[key]
            return np.full(count, default) if getattr(kind, key) is None else self.one(key, count)

        size, importance, deadline = column("size"), column("importance"), created + column("deadline")
        return {
            "created": created,
            "trip": trips,
            "kind": np.full(count, self.number),
            "size": size,
            "cycles": column("cycles")
            if kind.cycles or "cycles" in given
            else size * column("cycles_per_bit"),
            "result": column("result_size"),
            "importance": importance,
            "content": importance * size,
            "priority": importance if kind.priority is None else np.full(count, kind.priority),
            "deadline": deadline,
            "due": deadline,
            "clip": clip,
            "service": service,
            "status": np.full(count, WHOLE if kind.steps or kind.split else LIVE),
        }
