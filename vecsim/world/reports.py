"""What schedulers and controllers are told of the world, where that is not simply its present state."""

import numpy as np
from simpy import Environment

from vecsim.errors import RunError
from vecsim.model.control import Allocation, Demand
from vecsim.schedulers.custom import as_allocation
from vecsim.world import coverage
from vecsim.world.events import call_at
from vecsim.world.journeys import Journeys
from vecsim.world.layout import Layout
from vecsim.world.state import POINT, State

LEAST_SHARE = 0.02  # of an equal share, so that no upload waits for ever
SNAPSHOT_S = 1.0


def locate(state: State, trips: np.ndarray, time: float | np.ndarray) -> np.ndarray:
    """Where these trips are, as POINT records."""
    state.located = np.zeros(len(trips), POINT)
    state.located["index"], state.located["x"] = trips, time
    state.bind(coverage.locate)()
    return state.located


class StaleView:
    """Shows schedulers each change of the lanes a stated time after it happened."""

    def __init__(self, env: Environment, state: State, age_s: float) -> None:
        self.env, self.age_s, self.expected = env, age_s, state.expected
        state.stale, state.seen = True, state.expected.copy()
        rows, self.seen = state.computers, state.seen
        self.told, self.firsts = rows["told"].data, [*rows["first_lane"].tolist(), len(self.seen)]

    def __call__(self, computer: int, now: float) -> None:
        self.told[computer] = False
        lanes = slice(self.firsts[computer], self.firsts[computer + 1])
        call_at(self.env, now + self.age_s, self.seen.__setitem__, lanes, self.expected[lanes].copy())


class Neighbourhood:
    """Keeps vehicles sorted by where they were a moment ago, so that neighbours are found without a scan."""

    def __init__(self, state: State, layout: Layout) -> None:
        self.state, self.layout, self.taken = state, layout, -np.inf
        self.by_start = np.argsort(layout.start_s)
        self.starts_s, self.started, self.under_way = layout.start_s[self.by_start], 0, self.by_start[:0]
        state.drift_m = SNAPSHOT_S * state.top_speed

    def refresh(self, now: float) -> None:
        if now > self.taken + SNAPSHOT_S:
            started = int(np.searchsorted(self.starts_s, now + SNAPSHOT_S, side="right"))
            trips = np.concatenate([self.under_way, self.by_start[self.started : started]])
            self.started, self.under_way = started, trips[self.layout.end_s[trips] >= now]
            points = locate(self.state, self.under_way, now)
            self.state.trips_by_x, self.taken = points[np.argsort(points["x"])], now


class Slices:
    """Each task type's share of each cell's band, and of the attention of its cache."""

    def __init__(self, journeys: Journeys, period_s: float) -> None:
        self.journeys, self.period_s, state = journeys, period_s, journeys.state
        self.channels = state.channels.reshape(-1, state.slices)[:-1]  # the last is for tasks with no RSU

    def demand(self, now: float) -> Demand:
        """Of the period that ends now. Starts the next."""
        channels = self.channels
        counted = {
            name: channels[name].copy() for name in ("tasks", "offered_s", "utility", "requests", "misses")
        }
        for name in counted:
            channels[name] = 0
        backlog_s = np.maximum(channels["free"] - now, 0) * channels["share"]
        return Demand(now, self.period_s, backlog_s=backlog_s, shares=channels["share"].copy(), **counted)

    def allocate(self, allocation: Allocation, now: float) -> None:
        channels = self.channels
        try:
            checked = as_allocation(allocation, channels.shape)
        except ValueError as error:
            raise RunError(f"the controller {error}") from None
        shares, priorities = checked.shares + 1e-300, checked.cache_priorities
        shares = (1 - LEAST_SHARE) * shares / shares.sum(axis=1, keepdims=True) + LEAST_SHARE / shares.shape[
            1
        ]
        channels["free"] = now + np.maximum(channels["free"] - now, 0) * channels["share"] / shares
        channels["share"], channels["cache_priority"] = shares, priorities
        for channel in range(shares.size):
            self.journeys.disturb(len(self.journeys.state.computers) + channel, now)
