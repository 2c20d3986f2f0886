"""Vehicles' tracks for each model of mobility."""

import math
from functools import lru_cache, singledispatch

import numpy as np

from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.model.profile import Intensity
from vecsim.model.streams import Streams
from vecsim.model.tracks import Tracks
from vecsim.readers.traces import read_trace
from vecsim.readers.trips import Trace as TraceFile
from vecsim.scenario.settings import Section
from vecsim.scenario.traffic import MAX_VEHICLES, Highway, Manhattan, Parked, Ring, Trace

MAX_WAYPOINTS = 50_000_000
DRIVE_ON_S = 120.0
"""A fixed fleet drives this long after the run's end, while its last results come back, and then stands."""


@singledispatch
def tracks_of(moving: Section, duration_s: float, streams: Streams) -> Tracks:
    """For any model in which vehicles move."""
    raise NotImplementedError


@tracks_of.register
def _highway(road: Highway, duration_s: float, streams: Streams) -> Tracks:
    """Each direction starts as full as it is in steady state, where slow vehicles are the more common."""
    times, factors = road.factors.until(duration_s)
    arrivals = Intensity(times, road.arrival_rate * factors, duration_s)
    speeds = road.speed.quantile((np.arange(4096) + 0.5) / 4096)
    present = arrivals.rates[0] * road.length * np.mean(1 / speeds)
    if (expected := (present + arrivals.total) * (1 + road.two_way)) > MAX_VEHICLES:
        raise SettingError(
            "vehicles.mobility", f"makes {expected:,.0f} vehicles; the limit is {MAX_VEHICLES:,}"
        )
    trips = []
    for way in ("east", "west")[: 1 + road.two_way]:
        rng = streams("vehicles", way, "present")
        on_road = rng.choice(speeds, rng.poisson(present), p=1 / speeds / np.sum(1 / speeds))
        entered = -rng.random(len(on_road)) * road.length / on_road
        enough = int(arrivals.total + 10 * math.sqrt(arrivals.total) + 30)
        entering = arrivals.times_of(streams("vehicles", way, "gaps").standard_exponential(enough).cumsum())
        speed = np.concatenate(
            [on_road, road.speed.sample(streams("vehicles", way, "speeds"), len(entering))]
        )
        start = np.concatenate([entered, entering])
        trips.append((start, start + road.length / speed, np.full(len(start), road.length * (way == "west"))))
    start, end, entry_m = (np.concatenate(column) for column in zip(*trips, strict=True))
    order = np.argsort(start, kind="stable")
    time_s, x_m = (
        np.column_stack([start, end])[order],
        np.column_stack([entry_m, road.length - entry_m])[order],
    )
    return one_trip_each(time_s, x_m, np.zeros_like(x_m))


@tracks_of.register
def _ring(road: Ring, duration_s: float, streams: Streams) -> Tracks:
    """A polygon that stays within half a metre of the circle."""
    leg_m = road.length / max(16, math.ceil(math.sqrt(math.pi * road.length / 2)))
    speed = road.speed.sample(streams("vehicles", "speeds"), road.count)
    driven_m = np.arange(_legs(road, speed, leg_m, duration_s) + 1) * leg_m
    along_m = streams("vehicles", "places").random((road.count, 1)) * road.length + driven_m
    radius_m = road.length / math.tau
    x_m, y_m = radius_m * np.cos(along_m / radius_m), radius_m * np.sin(along_m / radius_m)
    return one_trip_each(driven_m / speed[:, None], x_m, y_m)


@tracks_of.register
def _manhattan(grid: Manhattan, duration_s: float, streams: Streams) -> Tracks:
    """At a crossing, half go straight on and a quarter turn each way, as far as the grid allows."""
    speed = grid.speed.sample(streams("vehicles", "speeds"), grid.count)
    legs, rng = _legs(grid, speed, grid.block_length, duration_s) + 1, streams("vehicles", "turns")
    steps, corner = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]), np.array(grid.blocks)
    crossings = np.empty((grid.count, legs + 1, 2))
    at, heading = rng.integers(corner + 1, size=(grid.count, 2)), rng.integers(4, size=grid.count)
    crossings[:, 0] = at
    for leg in range(1, legs + 1):
        ways = (heading[:, None] + (0, 1, 3)) % 4
        targets = at[:, None] + steps[ways]
        odds = (((targets >= 0) & (targets <= corner)).all(axis=2) * (2, 1, 1)).cumsum(axis=1)
        chosen = (odds > rng.random((grid.count, 1)) * odds[:, -1:]).argmax(axis=1)
        heading = ways[np.arange(grid.count), chosen]
        at = crossings[:, leg] = at + steps[heading]
    blocks = np.arange(legs + 1) - streams("vehicles", "places").random((grid.count, 1))
    x_m, y_m = np.moveaxis(crossings * grid.block_length, 2, 0)
    return one_trip_each(blocks * grid.block_length / speed[:, None], x_m, y_m)


@tracks_of.register
def _traced(source: Trace, duration_s: float, streams: Streams) -> Tracks:
    return trace(source).tracks


def parked(fleet: Parked, rsus: Floats, offset_m: float, duration_s: float, streams: Streams) -> Tracks:
    if fleet.at:
        x_m, y_m = np.array(fleet.at).T
    else:
        x_m, y_m = (rsus[np.arange(fleet.count) % len(rsus)] - (0, offset_m)).T
        x_m = x_m + fleet.distance.sample(streams("vehicles", "places"), fleet.count)
    time_s = np.tile([0.0, duration_s], (len(x_m), 1))
    return one_trip_each(time_s, np.column_stack([x_m, x_m]), np.column_stack([y_m, y_m]))


def trace(source: Trace) -> TraceFile:
    """Read once for each version of the file, however many runs use it."""
    columns = tuple((source.columns or {}).items())
    return _read(source.model_copy(update={"columns": columns}), source.file.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _read(source: Trace, _modified_ns: int) -> TraceFile:
    columns = dict(source.columns or ()) or None
    return read_trace(source.file, columns, source.coordinates, source.max_gap, source.dates)


def _legs(road: Ring | Manhattan, speed: Floats, leg_m: float, duration_s: float) -> int:
    legs = math.ceil((duration_s + DRIVE_ON_S) * speed.max() / leg_m)
    if legs * road.count > MAX_WAYPOINTS:
        problem = f"needs {legs * road.count:,} waypoints; the limit is {MAX_WAYPOINTS:,}, so shorten the run"
        raise SettingError("vehicles.mobility", problem)
    return legs


def one_trip_each(time_s: Floats, x_m: Floats, y_m: Floats) -> Tracks:
    """From arrays of [vehicle, waypoint]."""
    vehicles, waypoints = time_s.shape
    return Tracks(
        time_s.ravel(), x_m.ravel(), y_m.ravel(), np.arange(vehicles + 1) * waypoints, np.arange(vehicles)
    )
