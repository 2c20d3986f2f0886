"""From loose samples of vehicles' positions to their trips."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from vecsim.errors import InputError
from vecsim.model.arrays import Floats, Ints
from vecsim.model.tracks import Tracks
from vecsim.readers.files import Location
from vecsim.readers.projection import Projection, are_degrees, check_degrees, on_earth

TOP_SPEED_MPS = 200.0  # anything faster is a teleport or a stray fix
POSITION_ERROR_M = 100.0
LEAST_GAP_S = 300.0
_BLOCK = 1 << 18  # long traces are worked on in blocks, so that temporary arrays stay small


@dataclass(frozen=True)
class Trace:
    """Vehicles' movements in metres, with time counted from the first sample."""

    tracks: Tracks
    names: list[str]  # by vehicle number
    samples: int  # positions in the file, whether or not they became waypoints
    duration_s: float
    start_s: float  # the file's own time of 0: seconds since 1970 if it has dates
    projection: Projection | None = None  # None if the file is in metres
    repairs: list[str] = field(default_factory=list)


@dataclass
class Samples:
    """Positions as a file gives them, in any order. Making trips uses them up."""

    names: list[str]
    vehicle: Ints
    time_s: Floats
    x: Floats
    y: Floats
    degrees: bool | None = None  # None if the file does not say
    stepped: bool = False  # from a simulator, which writes each vehicle at each step
    in_order: Callable[[Floats, Floats], tuple[Floats, Floats]] | None = None  # puts longitude first
    repairs: list[str] = field(default_factory=list)

    def select(self, rows: np.ndarray) -> None:
        # One array at a time, so that only one is held twice.
        self.vehicle = self.vehicle[rows]
        self.time_s = self.time_s[rows]
        self.x = self.x[rows]
        self.y = self.y[rows]

    def drop(self, rows: np.ndarray, why: str) -> None:
        if rows.any():
            self.repairs.append(f"Left out {rows.sum():,} of the samples: {why}.")
            self.select(~rows)

    def legs(self, test: Callable[[Floats, Floats], np.ndarray]) -> np.ndarray:
        """Whether each sample and the next are of one vehicle, and their time and distance pass a test."""
        passed = self.vehicle[1:] == self.vehicle[:-1]
        for block in _blocks(len(passed)):
            both = slice(block.start, block.stop + 1)
            distance = np.sqrt(np.diff(self.x[both]) ** 2 + np.diff(self.y[both]) ** 2)
            passed[block] &= test(np.diff(self.time_s[both]), distance)
        return passed

    def some_legs(self) -> tuple[Floats, Floats]:
        """The time and distance of legs from all over the trace."""
        k = np.arange(0, len(self.x) - 1, 1 + len(self.x) // _BLOCK)
        k = k[(self.vehicle[k] == self.vehicle[k + 1]) & (self.time_s[k] < self.time_s[k + 1])]
        return self.time_s[k + 1] - self.time_s[k], np.hypot(
            self.x[k + 1] - self.x[k], self.y[k + 1] - self.y[k]
        )


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def make_trace(path: Location, samples: Samples, degrees: bool | None, max_gap_s: float | None) -> Trace:
    count = len(samples.x)
    if not count:
        raise InputError(f"{path}: has no positions of vehicles")
    if not all(-1e15 < axis.min() <= axis.max() < 1e15 for axis in (samples.time_s, samples.x, samples.y)):
        raise InputError(f"{path}: has a time or a coordinate that is not finite, or absurdly large")
    start_s, end_s = float(samples.time_s.min()), float(samples.time_s.max())
    samples.time_s -= start_s
    _sort(samples)
    projection = _project(path, samples) if _in_degrees(path, samples, degrees) else None
    jumps = _drop_strays(path, samples)
    ends = (
        jumps | _gaps(samples, max_gap_s, projection is None) | (samples.vehicle[1:] != samples.vehicle[:-1])
    )
    first = np.concatenate([[0], np.flatnonzero(ends) + 1, [len(samples.x)]])
    tracks = Tracks(samples.time_s, samples.x, samples.y, first, samples.vehicle[first[:-1]].astype(np.int64))
    return Trace(
        tracks, samples.names, count, round(end_s - start_s, 6), start_s, projection, samples.repairs
    )


def _sort(samples: Samples) -> None:
    """By vehicle, then time. Most files need only the first, which is a radix sort for 16-bit numbers."""
    samples.vehicle = samples.vehicle.astype(np.min_scalar_type(len(samples.names)))
    samples.select(np.argsort(samples.vehicle, kind="stable").astype(np.uint32))
    if samples.legs(lambda time_s, _: time_s < 0).any():
        samples.select(np.lexsort((samples.time_s, samples.vehicle)))


def _in_degrees(path: Location, samples: Samples, stated: bool | None) -> bool:
    if (known := samples.degrees if stated is None else stated) is not None:
        return known
    time_s, distance = samples.some_legs()
    # The faster legs count: in metres, a parked vehicle's noise is as slow as a drive in degrees.
    speed = float(np.quantile((distance / time_s)[distance > 0], 0.75)) if distance.any() else None
    some = slice(None, None, 1 + len(samples.x) // _BLOCK)
    return are_degrees(path, samples.x[some], samples.y[some], speed)


def _project(path: Location, samples: Samples) -> Projection:
    no_fix = (samples.x == 0) & (samples.y == 0)
    if no_fix.all():
        raise InputError(f"{path}: every position is at longitude 0, latitude 0")
    samples.drop(no_fix, "at longitude 0, latitude 0, as receivers write without a fix")
    if samples.in_order:
        samples.x, samples.y = samples.in_order(samples.x, samples.y)
    some = slice(None, None, 1 + len(samples.x) // _BLOCK)
    check_degrees(path, samples.x[some], samples.y[some])
    valid = np.concatenate(
        [on_earth(samples.x[block], samples.y[block]) for block in _blocks(len(samples.x))]
    )
    samples.drop(~valid, "beyond the range of longitude or latitude")
    projection = Projection.around(samples.x[some], samples.y[some])
    for block in _blocks(len(samples.x)):
        samples.x[block], samples.y[block] = projection.to_metres(samples.x[block], samples.y[block])
    return projection


def _is_jump(time_s: Floats, distance_m: Floats) -> np.ndarray:
    return distance_m > TOP_SPEED_MPS * time_s + POSITION_ERROR_M


def _drop_strays(path: Location, samples: Samples) -> np.ndarray:
    """Leave out repeated samples and lone stray ones. Returns the legs that are still jumps."""
    jumps = samples.legs(_is_jump)
    repeats = samples.legs(lambda time_s, _: time_s == 0)
    clashes = (
        samples.legs(lambda time_s, distance_m: (time_s == 0) & (distance_m > 50))
        if repeats.any()
        else repeats
    )
    if (jumps | clashes).sum() > max(4, len(jumps) / 4):
        name = samples.names[samples.vehicle[(jumps | clashes).argmax()]]
        raise InputError(
            f"{path}: vehicle '{name}' is often in two places at once, or faster than {TOP_SPEED_MPS:g} m/s; "
            "check the column that tells vehicles apart (columns: {vehicle: NAME}), "
            "the unit of time and the coordinates"
        )
    if repeats.any():
        samples.drop(np.append(False, repeats), "the vehicle already has one at that time")
        jumps = samples.legs(_is_jump)
    if jumps.any():
        samples.drop(np.append(False, jumps) & np.append(jumps, False), "far from those before and after")
        jumps = samples.legs(_is_jump)
    if jumps.any():
        samples.repairs.append(f"Split trips at jumps faster than {TOP_SPEED_MPS:g} m/s: {jumps.sum():,}.")
    return jumps


def _gaps(samples: Samples, max_gap_s: float | None, metres: bool) -> np.ndarray:
    """The legs in which a vehicle was away, rather than just unseen."""
    if max_gap_s is not None:
        return samples.legs(lambda time_s, _: time_s > max_gap_s + 1e-6)
    steps_s, _ = samples.some_legs()
    step_s = np.quantile(steps_s, 0.5, method="lower") if len(steps_s) else 0.0
    regular = len(steps_s) >= 10 and np.isclose(steps_s, step_s, rtol=0.01).mean() >= 0.9
    if samples.stepped or (metres and regular):
        limit_s, longest_s = 1.5 * step_s, np.inf
    else:
        limit_s, longest_s = LEAST_GAP_S, max(6 * LEAST_GAP_S, 3 * step_s)
    gaps = samples.legs(lambda time_s, _: time_s > limit_s)
    # Some vehicles report less often than the rest, so each is held to its own pace.
    bounds = np.concatenate(
        [[0], np.flatnonzero(samples.vehicle[1:] != samples.vehicle[:-1]) + 1, [len(gaps) + 1]]
    )
    for first, end in pairwise(bounds.tolist()):
        if gaps[first : end - 1].any():
            own_s = np.diff(samples.time_s[first:end])
            if np.isfinite(longest_s):
                gaps[first : end - 1] &= own_s > min(3 * np.quantile(own_s, 0.5, method="lower"), longest_s)
            elif len(own_s) > 2:
                gaps[first : end - 1] &= own_s > 1.5 * own_s.min()
    return gaps
