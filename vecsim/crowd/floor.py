"""The floor of a room on a fine grid: where one can stand, and which way leads out from there."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd import geometry
from vecsim.crowd.bodies import Records
from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.model.compiled import cached
from vecsim.scenario.crowd import Room

CELL_M = 0.1
WALL_CELL_M = 1.0
MAX_AREA_M2 = 100_000
UNREACHED = 1e9


@dataclass(frozen=True)
class Floor:
    """Grids are indexed by row (y), then column (x)."""

    walls: Records  # the exits come first
    xs: Floats  # the cells' middles
    ys: Floats
    clearance: Floats  # the distance to the nearest wall, exact up to `reach`; 0 off the floor
    walkable: NDArray[np.bool_]
    way_out_m: Floats  # the length of the shortest walk to an exit, or UNREACHED
    headings: NDArray[np.float32]  # its first direction, as a unit vector
    # Coarse cell c is within reach of wall_rows[wall_starts[c]:wall_starts[c + 1]].
    wall_starts: NDArray[np.int32]
    wall_rows: NDArray[np.int32]

    @property
    def corner(self) -> tuple[float, float]:
        return self.xs[0] - CELL_M / 2, self.ys[0] - CELL_M / 2

    @property
    def size(self) -> tuple[float, float]:
        return len(self.xs) * CELL_M, len(self.ys) * CELL_M

    @property
    def solid(self) -> Records:
        return self.walls[self.walls["exit"] < 0]

    def before_exit(self, along_m: float, inward_m: float) -> tuple[float, float]:
        """The point so far along its wall and into the room from the first exit's middle."""
        door = self.walls[0]
        x, y = np.array([door["dx"], door["dy"]]) / math.hypot(door["dx"], door["dy"])
        middle_x, middle_y = door["x"] + door["dx"] / 2, door["y"] + door["dy"] / 2
        return middle_x + along_m * x - inward_m * y, middle_y + along_m * y + inward_m * x

    def cell(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The index of points in the grids. Those beyond the edge get a cell that is off the floor."""
        column = np.clip((x - self.corner[0]) / CELL_M, 0, len(self.xs) - 1).astype(int)
        return np.clip((y - self.corner[1]) / CELL_M, 0, len(self.ys) - 1).astype(int), column


@lru_cache(maxsize=4)
def survey(room: Room, radius_m: float, reach_m: float) -> Floor:
    """The floor for people of this radius, who feel walls up to `reach_m` from their centre."""
    from scipy.ndimage import distance_transform_edt

    walls = geometry.segments(room)
    low, high = np.min(room.outline, axis=0) - 2 * CELL_M, np.max(room.outline, axis=0) + 2 * CELL_M
    if (area := np.prod(high - low)) > MAX_AREA_M2:
        raise SettingError("room.outline", f"it spans {area:,.0f} m2; the limit is {MAX_AREA_M2:,} m2")
    xs, ys = (low[axis] + CELL_M * (0.5 + np.arange(round((high - low)[axis] / CELL_M))) for axis in (0, 1))
    on_floor = geometry.inside(room.outline, xs, ys)
    for shape in room.obstacles:
        rows = slice(*np.searchsorted(ys, [min(y for _, y in shape), max(y for _, y in shape)]))
        on_floor[rows] &= ~geometry.inside(shape, xs, ys[rows])
    clearance = np.where(on_floor, reach_m, 0.0)
    for wall in walls[walls["exit"] < 0]:
        window, away = _around(wall, xs, ys, reach_m)
        clearance[window] = np.clip(away, 0, clearance[window])
    walkable = clearance >= radius_m - CELL_M / 2  # a gap's middle may be half a cell from any cell's
    # That slack would send people into gaps a little too narrow for them, so those are shut.
    x, y, gap_m = geometry.narrows(walls[walls["exit"] < 0], 2 * (radius_m - CELL_M), 2 * radius_m - 1e-3)
    middles = np.c_[np.searchsorted(ys[:-1] + CELL_M / 2, y), np.searchsorted(xs[:-1] + CELL_M / 2, x)]
    for (row, column), width_m in zip(middles, gap_m, strict=True):
        if clearance[row, column] > width_m / 2 - 0.75 * CELL_M:  # open floor, not a stretch of one wall
            walkable[row - 1 : row + 2, column - 1 : column + 2] = False

    way_out_m = np.full(walkable.shape, UNREACHED)
    headings = np.zeros((*walkable.shape, 2), np.float32)
    for door in walls[walls["exit"] >= 0]:
        window, away = _around(door, xs, ys, CELL_M)
        doorway = walkable[window] & (away <= CELL_M)
        way_out_m[window][doorway] = away[doorway]
        headings[window][doorway] = np.array([door["dy"], -door["dx"]]) / math.hypot(door["dx"], door["dy"])
    _route(walkable & (way_out_m == UNREACHED), way_out_m, headings)
    # Someone pressed closer to a wall than is walkable does as at the nearest place that is.
    nearest = distance_transform_edt(way_out_m == UNREACHED, return_distances=False, return_indices=True)
    headings = headings[tuple(nearest)]
    return Floor(walls, xs, ys, clearance, walkable, way_out_m, headings, *_index(walls, xs, ys, reach_m))


def _around(wall: Any, xs: Floats, ys: Floats, reach_m: float) -> tuple[tuple[slice, slice], Floats]:
    """The window of a grid that holds all within reach of a segment, and the distances in it."""
    margin = np.array([-1, 1]) * (reach_m + wall["radius"])
    columns = slice(*np.searchsorted(xs, np.sort([wall["x"], wall["x"] + wall["dx"]]) + margin))
    rows = slice(*np.searchsorted(ys, np.sort([wall["y"], wall["y"] + wall["dy"]]) + margin))
    return (rows, columns), geometry.distance(wall, xs[columns], ys[rows, None])


def _index(walls: Records, xs: Floats, ys: Floats, reach_m: float) -> tuple[Any, Any]:
    coarse_xs, coarse_ys = (
        fine[0] - CELL_M / 2 + WALL_CELL_M * (0.5 + np.arange(int(len(fine) * CELL_M / WALL_CELL_M) + 1))
        for fine in (xs, ys)
    )
    numbers = np.arange(len(coarse_xs) * len(coarse_ys)).reshape(len(coarse_ys), -1)
    reach_m += WALL_CELL_M * math.sqrt(0.5)
    near = [_around(wall, coarse_xs, coarse_ys, reach_m) for wall in walls]
    cells = [numbers[window][away <= reach_m] for window, away in near]
    rows, flat = np.repeat(np.arange(len(walls)), [len(some) for some in cells]), np.concatenate(cells)
    order = np.argsort(flat, kind="stable")
    starts = np.searchsorted(flat[order], np.arange(numbers.size + 1))
    return starts.astype(np.int32), rows[order].astype(np.int32)


@cached()
def _route(open_cells: NDArray[np.bool_], way_m: Floats, headings: NDArray[np.float32]) -> None:
    """Solve |grad way| = 1 in the open cells by fast sweeping (Zhao, 2005), and head down the gradient."""
    rows, columns = way_m.shape
    sweep, changed = 0, True
    while changed:
        changed = False
        for i in range(1, rows - 1):
            row = i if sweep & 2 else rows - 1 - i
            for j in range(1, columns - 1):
                column = j if sweep & 1 else columns - 1 - j
                if not open_cells[row, column]:
                    continue
                west, east = way_m[row, column - 1], way_m[row, column + 1]
                south, north = way_m[row - 1, column], way_m[row + 1, column]
                by_x, by_y = min(west, east), min(south, north)
                if abs(by_x - by_y) >= CELL_M:
                    way = min(by_x, by_y) + CELL_M
                else:
                    way = (by_x + by_y + math.sqrt(2 * CELL_M**2 - (by_x - by_y) ** 2)) / 2
                if way < way_m[row, column] - 1e-6:
                    way_m[row, column], changed = way, True
                    headings[row, column, 0] = math.copysign(max(way - by_x, 0.0), west - east) / CELL_M
                    headings[row, column, 1] = math.copysign(max(way - by_y, 0.0), south - north) / CELL_M
        sweep += 1
