"""Servers, RSUs and links that fail and recover.

Every outage is drawn before the run, so each thing knows when it next fails, and a stage that would
span that time ends there. Schedulers are never shown it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from simpy import Environment
from simpy.events import ProcessGenerator

from vecsim.errors import SettingError
from vecsim.model.streams import Streams
from vecsim.scenario.network import Failures, Faults
from vecsim.world.backhaul import Routes
from vecsim.world.events import call_at
from vecsim.world.journeys import Journeys
from vecsim.world.stages import NEWS

MAX_OUTAGES = 1_000_000


class Outage(NamedTuple):
    what: str  # server, rsu or link
    number: int
    start_s: float
    end_s: float


def outages(faults: Faults, routes: Routes, duration_s: float, streams: Streams) -> list[Outage]:
    """Those that start within the run, by thing and then by time, with overlapping ones joined."""
    counts = {"server": routes.rsus, "rsu": routes.rsus, "link": len(routes.edges)}
    spans: dict[tuple[str, int], list[tuple[float, float]]] = defaultdict(list)
    for what, count in counts.items():
        if failures := getattr(faults, f"{what}s"):
            if count * duration_s / (failures.up.mean + failures.down.mean) > MAX_OUTAGES:
                raise SettingError(
                    ("faults", f"{what}s"), f"would fail more than {MAX_OUTAGES:,} times in a run"
                )
            for number in range(count):
                spans[what, number] += _random_spans(
                    failures, duration_s, streams("faults", what, str(number))
                )
    for index, given in enumerate(faults.schedule):
        what = next(what for what in counts if getattr(given, what) is not None)
        number = getattr(given, what)
        if what == "link":
            if (edge := (min(number), max(number))) not in routes.edges:
                raise SettingError(("faults", "schedule", index, what), "the backhaul has no such link")
            number = routes.edges.index(edge)
        elif number >= counts[what]:
            raise SettingError(
                ("faults", "schedule", index, what), f"they are numbered 0 to {counts[what] - 1}"
            )
        spans[what, number].append((given.start, given.end))
    joined: list[Outage] = []
    for thing in sorted(spans):
        for start_s, end_s in sorted(spans[thing]):
            if joined and joined[-1][:2] == thing and start_s <= joined[-1].end_s:
                joined[-1] = joined[-1]._replace(end_s=max(end_s, joined[-1].end_s))
            elif start_s < duration_s:
                joined.append(Outage(*thing, start_s, end_s))
    return joined


def _random_spans(
    failures: Failures, duration_s: float, rng: np.random.Generator
) -> Iterator[tuple[float, float]]:
    time = 0.0
    while time < duration_s:
        turns = np.column_stack([failures.up.sample(rng, 32), failures.down.sample(rng, 32)])
        ends = time + turns.cumsum().reshape(-1, 2)
        yield from map(tuple, ends.tolist())
        time = ends[-1, 1]


class Breakdowns:
    """Takes things down and brings them back."""

    def __init__(
        self, env: Environment, journeys: Journeys, planned: list[Outage], state_age_s: float
    ) -> None:
        self.env, self.journeys, self.state, self.state_age_s = env, journeys, journeys.state, state_age_s
        changes = []
        for outage, following in zip(planned, [*planned[1:], None], strict=False):
            again = following.start_s if following and following[:2] == outage[:2] else math.inf
            changes += [(outage.start_s, outage, outage.start_s), (outage.end_s, outage, again)]
        for outage in reversed(planned):
            self._rows(outage)["fails_at"] = outage.start_s
        env.process(self._changes(sorted(change for change in changes if change[0] < math.inf)))

    def _rows(self, outage: Outage) -> np.ndarray:
        if outage.what == "link":
            return self.state.links[2 * outage.number : 2 * outage.number + 2]
        return (self.state.rsus if outage.what == "rsu" else self.state.computers)[
            outage.number : outage.number + 1
        ]

    def _changes(self, changes: list[tuple[float, Outage, float]]) -> ProcessGenerator:
        state = self.state
        for time, outage, fails_at in changes:
            if time > self.env.now:
                yield self.env.timeout(time - self.env.now)
            rows, number = self._rows(outage), outage.number
            rows["fails_at"] = fails_at
            if outage.what == "link":
                rows["free"] = time
                self.journeys.routes.reroute(time)
            elif outage.what == "rsu":
                for channel in range(number * state.slices, (number + 1) * state.slices):
                    self.journeys.disturb(len(state.computers) + channel, time, fails=True)
                    state.channels["free"][channel] = time
            else:
                lanes = slice(rows["first_lane"][0], rows["first_lane"][0] + rows["lanes"][0])
                state.booked[lanes] = time
                self.journeys.disturb(number, time, fails=True)
                self.journeys.empty_lanes(range(lanes.start, lanes.stop), time)
                state.expected[lanes] = time
                if self.state_age_s:
                    self.journeys.handlers[NEWS](number, time)
                    call_at(self.env, time + self.state_age_s, rows["seen_up"].fill, fails_at > time)
                else:
                    rows["seen_up"] = fails_at > time
