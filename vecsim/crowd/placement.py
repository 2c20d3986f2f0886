"""Where people start: on a shaken lattice, since placing them at random jams long before a room is full."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from vecsim.crowd.floor import CELL_M, UNREACHED, Floor
from vecsim.crowd.geometry import place
from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.scenario.crowd import People

NOOK_M2 = 0.5  # less floor than this, cut off behind a pillar say, is just left empty


@dataclass(frozen=True)
class Sites:
    """Places that are clear of the walls and of each other, even if each is moved by up to its `play_m`."""

    points: Floats
    play_m: Floats

    def draw(self, rng: np.random.Generator, count: int, avoid: tuple[float, float, float] | None) -> Floats:
        """Positions for `count` people, outside the square `avoid`: its x, y and half its side."""
        angle, share, rank = rng.random((3, len(self.points)))
        shift = (self.play_m * np.sqrt(share))[:, None] * np.c_[
            np.cos(math.tau * angle), np.sin(math.tau * angle)
        ]
        points = (self.points + shift)[rank.argsort()]
        if avoid is not None:
            points = points[abs(points - avoid[:2]).max(axis=1) >= avoid[2]]
        return points[:count]

    def beside(self, x: float, y: float, half_m: float) -> int:
        """How many sites are sure to lie outside a square."""
        off_m = np.maximum(abs(self.points[:, 0] - x), abs(self.points[:, 1] - y))
        return int(np.count_nonzero(off_m >= half_m + self.play_m))


def find_sites(floor: Floor, people: People, radius_m: float) -> Sites:
    """The loosest lattice with sites to spare, so that which of them are taken is left to chance."""
    if people.count == 0:
        return Sites(np.empty((0, 2)), np.empty(0))
    low, high = np.array(floor.corner), np.add(floor.corner, floor.size)
    if people.area is not None:
        low, high = (
            np.maximum(low, np.min(people.area, axis=0)),
            np.minimum(high, np.max(people.area, axis=0)),
        )
    wanted = floor.walkable & ((low[0] <= floor.xs) & (floor.xs <= high[0]))
    wanted &= ((low[1] <= floor.ys) & (floor.ys <= high[1]))[:, None]
    trapped = np.argwhere(wanted & (floor.way_out_m == UNREACHED))
    if len(trapped) * CELL_M**2 > NOOK_M2:
        row, column = trapped[len(trapped) // 2]
        raise SettingError(
            "room",
            f"there is no way out from {place((floor.xs[column], floor.ys[row]))} "
            f"for people {2 * radius_m:.3g} m wide: walls, obstacles or pillars cut it off from every exit",
        )
    enough = 1.5 * people.count + 20
    spacing = 1.2 * math.sqrt(wanted.sum() * CELL_M**2 / enough)
    while True:
        spacing = max(0.95 * spacing, 2 * radius_m)
        sites = _lattice(floor, low, high, spacing, radius_m)
        if len(sites.points) >= enough or spacing == 2 * radius_m:
            break
    if len(sites.points) < people.count:  # its rows may just miss the middle of a corridor
        shifts = product(np.arange(-3, 4) * spacing / 7, repeat=2)
        shifted = (_lattice(floor, low, high, spacing, radius_m, shift) for shift in shifts)
        sites = max(shifted, key=lambda some: len(some.points))
    if len(sites.points) < people.count:
        where = "the room" if people.area is None else "people.area"
        raise SettingError(
            "people.count",
            f"{people.count:,} people of radius {radius_m:.3g} m do not fit in {where}: "
            f"{len(sites.points):,} do",
        )
    return sites


def _lattice(
    floor: Floor,
    low: Floats,
    high: Floats,
    spacing: float,
    radius_m: float,
    shift: tuple[float, ...] = (0, 0),
) -> Sites:
    def centred(axis: int, step: float) -> Floats:
        count = max(int((high[axis] - low[axis]) / step) + 1, 0)
        return (low[axis] + high[axis]) / 2 + step * (np.arange(count) - (count - 1) / 2)

    x, y = np.meshgrid(centred(0, spacing), centred(1, spacing * math.sqrt(0.75)))
    x[1::2] += spacing / 2
    points = np.c_[x.ravel(), y.ravel()] + shift
    cells = floor.cell(*points.T)
    off_middle = np.hypot(points[:, 0] - floor.xs[cells[1]], points[:, 1] - floor.ys[cells[0]])
    # The way out bounds the play too, or someone could start beyond an exit.
    room_m = np.minimum(floor.clearance[cells], floor.way_out_m[cells]) - off_middle - radius_m
    room_m = np.minimum(room_m, np.minimum(points - low, high - points).min(axis=1))
    good = (room_m >= 0) & (floor.way_out_m[cells] < UNREACHED)
    return Sites(points[good], np.minimum(room_m[good], spacing / 2 - radius_m))
