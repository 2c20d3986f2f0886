"""When, and on which trip, the bursts of one task type are made. Each yields blocks in order of time."""

from collections.abc import Iterator

import numpy as np

from vecsim.errors import SettingError, suggest
from vecsim.model.arrays import Floats, Ints
from vecsim.model.compiled import cached
from vecsim.model.profile import Intensity
from vecsim.model.streams import Streams
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.tasks import TaskType
from vecsim.scenario.traffic import Trace
from vecsim.world import content, mobility
from vecsim.world.layout import Layout

Bursts = Iterator[tuple[Floats, Ints]]
DATED_S = 1e8  # a file's time is a date if it is larger than this


def intensity(kind: TaskType, layout: Layout) -> Intensity:
    """The vehicles' Poisson processes together: one whose rate follows their number and the profile."""
    changes, factors = kind.factors.until(layout.duration_s)
    times = np.unique(np.concatenate([changes, layout.start_s, layout.end_s]))
    times = times[(times >= 0) & (times < layout.duration_s)]
    started, ended = (
        np.searchsorted(np.sort(at), times, side="right") for at in (layout.start_s, layout.end_s)
    )
    factor = factors[np.searchsorted(changes, times, side="right") - 1]
    return Intensity(times, (kind.rate or 0.0) * factor * (started - ended), layout.duration_s)


def poisson(name: str, kind: TaskType, layout: Layout, streams: Streams, block: int) -> Bursts:
    rate, crowd = intensity(kind, layout), _Crowd(layout, streams("tasks", name, "vehicles"))
    rng, reached = streams("tasks", name, "gaps"), 0.0
    block = min(block, int(rate.total * 1.2) + 16)
    while reached < rate.total:
        gaps = rng.standard_exponential(block)
        gaps[0] += reached
        points = gaps.cumsum()
        reached, times = points[-1], rate.times_of(points)
        yield crowd.pick(times)


def timed(kind: TaskType, layout: Layout) -> Bursts:
    for time_s in sorted(at for at in kind.at if at < layout.duration_s):
        trips = layout.present(time_s)
        yield np.full(len(trips), time_s), trips


def logged(
    name: str, settings: OffloadingSettings, layout: Layout, streams: Streams
) -> tuple[Floats, Ints, Ints]:
    """The times and trips of those of a log's tasks that fall in the run, and their rows in the log."""
    given, moving = settings.tasks[name].log, settings.vehicles.mobility
    assert given is not None
    log, key = content.task_log(given), ("tasks", name, "log")
    trace = mobility.trace(moving) if isinstance(moving, Trace) else None
    origin_s = log.start_s if log.start_s > DATED_S else 0.0
    if trace and (trace.start_s > DATED_S) == (log.start_s > DATED_S):  # they are on one clock
        origin_s = trace.start_s
    times = log.time_s + (log.start_s - origin_s)
    rows = np.flatnonzero((times >= 0) & (times < layout.duration_s))
    if not len(rows):
        problem = (
            f"its tasks are at {times[0]:g} to {times[-1]:g} s, outside the run's {layout.duration_s:g} s"
        )
        raise SettingError(key, problem)
    if log.vehicle is None or (trace is None and np.isfinite(layout.end_s).any()):
        picks = _Crowd(layout, streams("tasks", name, "vehicles")).pick_any(times[rows])
        if (picks < 0).any():
            raise SettingError(
                key, f"has a task at {times[rows][picks.argmin()]:g} s, when there is no vehicle"
            )
        return times[rows], picks, rows
    names, first, which = np.unique(
        np.asarray(log.vehicle, str)[rows], return_index=True, return_inverse=True
    )
    if trace is None:  # a fixed fleet: names are dealt out to it as they appear
        return times[rows], np.argsort(np.argsort(first))[which] % layout.vehicles, rows
    numbers = {vehicle: number for number, vehicle in enumerate(trace.names)}
    for vehicle in names.tolist():
        if vehicle not in numbers:
            raise SettingError(
                key, f"the trace has no vehicle '{vehicle}'; {suggest(vehicle, trace.names[:20])}"
            )
    vehicles = np.array([numbers[vehicle] for vehicle in names.tolist()])[which]
    return times[rows], _trips_at(layout, vehicles, times[rows]), rows


def _trips_at(layout: Layout, vehicles: Ints, times: Floats) -> Ints:
    """Each vehicle's latest trip to have started by then, or its first."""
    order = np.lexsort([layout.start_s, layout.tracks.vehicle])
    owners = layout.tracks.vehicle[order]
    latest = np.searchsorted(owners + 1j * layout.start_s[order], vehicles + 1j * times, side="right") - 1
    return order[np.maximum(latest, np.searchsorted(owners, vehicles))]


class _Crowd:
    """The trips under way as time goes on, to pick from at random."""

    def __init__(self, layout: Layout, rng: np.random.Generator) -> None:
        trips = len(layout.start_s)
        moments = np.concatenate([layout.start_s, layout.end_s])
        self.order = np.argsort(moments, kind="stable")
        self.moments, self.rng = moments[self.order], rng
        self.members, self.places = np.zeros(trips, np.int64), np.zeros(trips, np.int64)
        self.progress = np.zeros(2, np.int64)

    def pick_any(self, times: Floats) -> Ints:
        """A trip for each of these rising times, or -1 where there is none."""
        picks = np.empty(len(times), np.int64)
        shares = self.rng.random(len(times))
        _sweep(self.moments, self.order, self.members, self.places, self.progress, times, shares, picks)
        return picks

    def pick(self, times: Floats) -> tuple[Floats, Ints]:
        picks = self.pick_any(times)
        return times[picks >= 0], picks[picks >= 0]


@cached()
def _sweep(
    moments: Floats,
    order: Ints,
    members: Ints,
    places: Ints,
    progress: Ints,
    times: Floats,
    shares: Floats,
    picks: Ints,
) -> None:
    passed, count = progress[0], progress[1]
    for k in range(len(times)):
        while passed < len(moments) and moments[passed] <= times[k]:
            trip = order[passed]
            if trip < len(members):
                members[count], places[trip] = trip, count
                count += 1
            else:  # the last member takes the place of the one that leaves
                count -= 1
                place = places[trip - len(members)]
                members[place] = members[count]
                places[members[count]] = place
            passed += 1
        picks[k] = members[int(shares[k] * count)] if count else -1
    progress[0], progress[1] = passed, count


def compile_sweep() -> None:
    floats, ints = np.zeros(0), np.zeros(0, np.int64)
    _sweep(floats, ints, ints, ints, np.zeros(2, np.int64), floats, floats, ints)
