"""A room's walls and exits as segments, and distances to them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd.bodies import WALL, Records
from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.scenario.crowd import Room

MAX_SEGMENTS = 5000
ON_OUTLINE_M = 0.05  # how far an exit's middle may be from the outline
TINY_M = 1e-6


def place(point: Any) -> str:
    return f"({point[0]:.4g} m, {point[1]:.4g} m)"


def segments(room: Room) -> Records:
    """The exits, in their order, then all that is solid."""
    lines = (room.outline, *room.walls, *room.obstacles)
    if (count := sum(map(len, lines)) + len(room.pillars)) > MAX_SEGMENTS:
        raise SettingError("room", f"it has {count:,} corners and pillars; the limit is {MAX_SEGMENTS:,}")
    if not room.exits:
        raise SettingError("room.exits", "the room has no way out: add an exit, {at: [X, Y], width: W}")
    corners = _anticlockwise(room.outline)
    edges = np.concatenate(list(_chain([*corners, corners[0]])))
    gaps = _gaps(room, edges)
    exits = np.zeros(len(room.exits), WALL)
    solid: list[list[Any]] = [[corners[0]]]
    for index, edge in enumerate(edges):
        start, along = np.array([edge["x"], edge["y"]]), np.array([edge["dx"], edge["dy"]])
        for low, high, number in sorted(gaps[index]):
            exits[number] = (*(start + low * along), *((high - low) * along), 0, 0, 0, False, number)
            solid[-1].append(start + low * along)
            solid.append([start + high * along])
        solid[-1].append(start + along)
    solid[0] = solid.pop() + solid[0]
    # An exit that reaches a corner leaves a bare point there, which must still be a door post.
    solid += [list(line) for line in room.walls] + [[*shape, shape[0]] for shape in room.obstacles]
    pillars = np.array([(*one.at, 0, 0, one.radius, 0, 0, False, -1) for one in room.pillars], WALL)
    return np.concatenate([exits, *(piece for line in solid for piece in _chain(line)), pillars], dtype=WALL)


def _anticlockwise(outline: Sequence[Any]) -> Floats:
    corners = np.array(outline)
    x, y = (corners - corners[0]).T
    area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    along = np.roll(corners, -1, axis=0) - corners
    for start, step in zip(corners, along, strict=True):
        offset = corners - start
        parts_others = _cross(step, offset) * _cross(step, offset + along) < -TINY_M
        if (parts_others & (_cross(along, -offset) * _cross(along, step - offset) < -TINY_M)).any():
            raise SettingError(
                "room.outline", f"it crosses itself after {place(start)}: list the corners in order"
            )
    if abs(area) < 1:
        raise SettingError("room.outline", "it encloses less than a square metre")
    return corners if area > 0 else corners[::-1]


def _cross(first: Floats, second: Floats) -> Floats:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _chain(points: Sequence[Any]) -> Iterator[Records]:
    """The segments through these points, each told of its neighbours."""
    ends = [(a, np.subtract(b, a)) for a, b in pairwise(points) if np.hypot(*np.subtract(b, a)) > TINY_M]
    closed = len(ends) > 1 and np.hypot(*np.subtract(points[0], points[-1])) <= TINY_M
    for index, (start, along) in enumerate(ends or [(points[0], np.zeros(2))]):
        before = ends[index - 1][1] if index or closed else (0, 0)
        yield np.array([(*start, *along, 0, *before, closed or index < len(ends) - 1, -1)], WALL)


def _gaps(room: Room, edges: Records) -> list[list[tuple[float, float, int]]]:
    """For each edge of the outline, where its exits start and end, as shares of its length."""
    gaps: list[list[tuple[float, float, int]]] = [[] for _ in edges]
    for number, door in enumerate(room.exits):
        away = distance(edges, *door.at)
        index = int(away.argmin())
        edge, key = edges[index], ("room", "exits", number)
        if away[index] > ON_OUTLINE_M:
            raise SettingError(
                (*key, "at"), f"an exit must be on the outline; this is {away[index]:.3g} m off it"
            )
        length = np.hypot(edge["dx"], edge["dy"])
        middle = _along(edge, *door.at)
        low, high = middle - door.width / 2 / length, middle + door.width / 2 / length
        if low < -TINY_M or high > 1 + TINY_M:
            widest = 2 * length * min(middle, 1 - middle)
            raise SettingError((*key, "width"), f"it runs past a corner: at most {widest:.3g} m fits here")
        if any(low < end - TINY_M and start < high - TINY_M for start, end, _ in gaps[index]):
            raise SettingError(key, "it overlaps an earlier exit")
        gaps[index].append((low, high, number))
    return gaps


def _along(wall: Any, x: Any, y: Any) -> Any:
    reach = (x - wall["x"]) * wall["dx"] + (y - wall["y"]) * wall["dy"]
    return np.clip(reach / (wall["dx"] ** 2 + wall["dy"] ** 2 + 1e-18), 0, 1)


def distance(wall: Any, x: Any, y: Any) -> Floats:
    """From points to the surface of segments, broadcast. Negative inside a pillar."""
    along = _along(wall, x, y)
    return np.hypot(x - wall["x"] - along * wall["dx"], y - wall["y"] - along * wall["dy"]) - wall["radius"]


def narrows(walls: Records, least_m: float, most_m: float) -> Floats:
    """The middle's x and y, and the width, of each gap of such a width between a corner and a segment."""
    ends = walls[~walls["joined"]]
    corners = np.r_[
        np.c_[walls["x"], walls["y"], walls["radius"]],
        np.c_[ends["x"] + ends["dx"], ends["y"] + ends["dy"], ends["radius"]],
    ]
    found = [np.empty((3, 0))]
    for x, y, radius in corners:
        gaps = distance(walls, x, y) - radius
        if (narrow := (least_m < gaps) & (gaps < most_m)).any():
            near, gaps = walls[narrow], gaps[narrow]
            along, share = _along(near, x, y), (radius + gaps / 2) / (radius + gaps + near["radius"])
            to_x, to_y = near["x"] + along * near["dx"] - x, near["y"] + along * near["dy"] - y
            found.append(np.array([x + share * to_x, y + share * to_y, gaps]))
    return np.hstack(found)


def touches_square(walls: Records, x: float, y: float, half: float) -> bool:
    """Whether any of the segments reaches into the upright square round a point."""
    off_x, off_y = walls["x"] + walls["dx"] / 2 - x, walls["y"] + walls["dy"] / 2 - y
    wide, tall = abs(walls["dx"]), abs(walls["dy"])
    gap_x, gap_y = abs(off_x) - wide / 2 - half + TINY_M, abs(off_y) - tall / 2 - half + TINY_M
    # A segment misses the square if they are apart along x, along y, or across the segment.
    across = abs(off_x * walls["dy"] - off_y * walls["dx"]) <= half * (wide + tall)
    round_ones = np.hypot(np.maximum(gap_x, 0), np.maximum(gap_y, 0)) < walls["radius"]
    return bool((round_ones | ((gap_x < 0) & (gap_y < 0) & across)).any())


def inside(polygon: Sequence[Any], xs: Floats, ys: Floats) -> NDArray[np.bool_]:
    """Which points of the grid ys by xs are in a polygon: those with an odd number of edges to their left."""
    flips = np.zeros((len(ys), len(xs) + 1), bool)
    for (x0, y0), (x1, y1) in pairwise([*polygon, polygon[0]]):
        rows = np.flatnonzero((ys < y0) != (ys < y1))
        flips[rows, np.searchsorted(xs, x0 + (ys[rows] - y0) * (x1 - x0) / ((y1 - y0) or 1))] ^= True
    return np.logical_xor.accumulate(flips, axis=1)[:, :-1]
