"""Where a vehicle is at any time, which RSU serves it, and how good its link is. Compiled."""

import math

import numpy as np

from vecsim.model.compiled import formula
from vecsim.model.radio import rate_and_loss
from vecsim.world.state import State

HANDOVER_STEP_M = 0.5


@formula
def chance(w: State, a: int, b: int, c: int) -> float:
    """A uniform number in (0, 1) that depends on its key alone, so every scheduler meets the same."""
    bits = np.uint64(w.salt)
    for part in (a, b, c):  # the mixing of SplitMix64
        bits += np.uint64(part) + np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
    return (float(bits >> np.uint64(12)) + 0.5) * 2.0**-52


@formula
def distance_m(x0: float, y0: float, x1: float, y1: float) -> float:
    return math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)


@formula
def position(w: State, trip: int, time: float) -> tuple[float, float]:
    """Before its first waypoint and after its last, a vehicle stands there."""
    low, high = w.trips[trip].first, w.trips[trip].last
    while high - low > 1:
        middle = (low + high) >> 1
        if w.waypoints[middle].time <= time:
            low = middle
        else:
            high = middle
    a, b = w.waypoints[low], w.waypoints[high]
    share = min(1.0, max(0.0, (time - a.time) / (b.time - a.time))) if b.time > a.time else 0.0
    return a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)


@formula
def present(w: State, trip: int, time: float) -> bool:
    return w.trips[trip].start <= time <= w.trips[trip].end


@formula
def in_range(w: State, trip: int, rsu: int, time: float) -> bool:
    x, y = position(w, trip, time)
    return present(w, trip, time) and distance_m(x, y, w.rsus[rsu].x, w.rsus[rsu].y) <= w.radius_m


@formula
def first_from(points: np.ndarray, x: float) -> int:
    """The first of these points, sorted by x, that is not left of x."""
    low, high = 0, len(points)
    while low < high:
        middle = (low + high) >> 1
        if points[middle].x < x:
            low = middle + 1
        else:
            high = middle
    return low


@formula
def nearest_rsu(w: State, x: float, y: float, time: float, skipped: int) -> tuple[int, float]:
    """The nearest working RSU within the radius and its distance, or -1 and the radius."""
    best, best_m2 = -1, w.radius_m**2
    start = first_from(w.rsus_by_x, x)
    for step in (1, -1):
        k = start if step > 0 else start - 1
        while 0 <= k < len(w.rsus_by_x) and (w.rsus_by_x[k].x - x) ** 2 <= best_m2:
            point = w.rsus_by_x[k]
            m2 = (point.x - x) ** 2 + (point.y - y) ** 2
            nearer = m2 < best_m2 or (m2 == best_m2 and (best < 0 or point.index < best))
            if nearer and point.index != skipped and w.rsus[point.index].fails_at > time:
                best, best_m2 = point.index, m2
            k += step
    return best, math.sqrt(best_m2)


@formula
def serving(w: State, trip: int, x: float, y: float, time: float) -> tuple[int, float]:
    """The RSU of a vehicle at (x, y), or -1, and until when a handover keeps it silent."""
    if not present(w, trip, time):
        return -1, 0.0
    low = w.trips[trip].first_handover
    high = low + w.trips[trip].handovers
    if high > low:
        while high - low > 1:
            middle = (low + high) >> 1
            if w.handovers[middle].time <= time:
                low = middle
            else:
                high = middle
        last = w.handovers[low]
        rsu = w.rsus[last.rsu]
        if last.rsu >= 0 and rsu.fails_at > time and distance_m(x, y, rsu.x, rsu.y) <= w.radius_m:
            return last.rsu, last.silent_until
    return nearest_rsu(w, x, y, time, -1)[0], 0.0


@formula
def link(w: State, x: float, y: float, peer: int, distance: float) -> tuple[float, float]:
    """The rate and the chance of loss between (x, y) and a peer: an RSU's number, or ~vehicle."""
    shadow_db = 0.0
    if w.radio.shadowing_db > 0:  # one normal draw for each peer and square of the ground
        column, row = math.floor(x / w.radio.decorrelation_m), math.floor(y / w.radio.decorrelation_m)
        size, angle = chance(w, 2 * peer, column, row), chance(w, 2 * peer + 1, column, row)
        shadow_db = w.radio.shadowing_db * math.sqrt(-2 * math.log(size)) * math.cos(2 * math.pi * angle)
    return rate_and_loss(w.radio, distance, shadow_db)


@formula
def rsu_link(w: State, x: float, y: float, rsu: int) -> tuple[float, float]:
    return link(w, x, y, rsu, distance_m(x, y, w.rsus[rsu].x, w.rsus[rsu].y))


@formula
def find_neighbours(w: State, trip: int, x: float, y: float) -> int:
    """Put the nearest other vehicles in range into `w.neighbours`, and count them."""
    found = 0
    for k in range(first_from(w.trips_by_x, x - w.v2v_range_m - w.drift_m), len(w.trips_by_x)):
        other = w.trips_by_x[k]
        if other.x > x + w.v2v_range_m + w.drift_m:
            break
        if abs(other.y - y) > w.v2v_range_m + w.drift_m or other.index == trip:
            continue
        other_x, other_y = position(w, other.index, w.now)
        apart = distance_m(x, y, other_x, other_y)
        if apart <= w.v2v_range_m and present(w, other.index, w.now):
            at = found
            found = min(found + 1, len(w.neighbours))
            while at > 0 and w.neighbours[at - 1].x > apart:
                if at < found:
                    w.neighbours[at].x, w.neighbours[at].index = (
                        w.neighbours[at - 1].x,
                        w.neighbours[at - 1].index,
                    )
                at -= 1
            if at < found:
                w.neighbours[at].x, w.neighbours[at].index = apart, other.index
    return found


def locate(w: State) -> None:
    """Fill in where the trips of `w.located` are, each at the time that its x holds."""
    for point in w.located:
        point.x, point.y = position(w, point.index, point.x)


def trace_handovers(w: State, until: float) -> int:
    """Follow every trip, and note each change of RSU for which there is space. Returns how many there are.

    A vehicle jumps ahead by its distance from the nearest place at which it could change.
    """
    count = 0
    for number in range(len(w.trips)):
        trip = w.trips[number]
        trip.first_handover, rsu = count, -2
        for leg in range(trip.first, max(trip.last, trip.first + 1)):
            a, b = w.waypoints[leg], w.waypoints[min(leg + 1, trip.last)]
            length_m = distance_m(a.x, a.y, b.x, b.y)
            time = max(a.time, trip.start)
            while time <= min(b.time, until):
                x, y = position(w, number, time)
                other, other_m = nearest_rsu(w, x, y, -math.inf, rsu)
                margin_m = -1.0
                if rsu >= 0:
                    own_m = distance_m(x, y, w.rsus[rsu].x, w.rsus[rsu].y)
                    margin_m = min(w.radius_m - own_m, (w.hysteresis * other_m - own_m) / (1 + w.hysteresis))
                if margin_m < 0 and other != rsu:
                    if count < len(w.handovers):
                        change = w.handovers[count]
                        change.time, change.rsu = time, other
                        change.silent_until = time + w.interruption_s if rsu >= 0 else 0.0
                    count, rsu = count + 1, other
                if length_m == 0:
                    break
                step_m = margin_m if margin_m > HANDOVER_STEP_M else HANDOVER_STEP_M
                time += max(step_m / length_m * (b.time - a.time), 1e-6)
        trip.handovers = count - trip.first_handover
    return count
