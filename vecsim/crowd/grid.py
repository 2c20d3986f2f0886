"""The nodes on which the robot moves."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd import geometry
from vecsim.crowd.floor import Floor
from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.scenario.crowd import Robot

Node = tuple[int, int]  # column and row
UP, DOWN, LEFT, RIGHT, STAY = range(5)
MOVES = ((0, 1), (0, -1), (-1, 0), (1, 0), (0, 0))


@dataclass(frozen=True)
class Grid:
    xs: Floats
    ys: Floats
    spacing_m: float
    free: NDArray[np.bool_]  # by node: whether the robot fits there
    allowed: NDArray[np.bool_]  # by node and action
    starts: tuple[Node, ...]

    @property
    def centre(self) -> tuple[float, float]:
        return (self.xs[0] + self.xs[-1]) / 2, (self.ys[0] + self.ys[-1]) / 2

    @property
    def nodes(self) -> list[Node]:
        """Those where the robot fits."""
        return [(column, row) for column, row in np.argwhere(self.free).tolist()]

    def position(self, node: Node) -> tuple[float, float]:
        return float(self.xs[node[0]]), float(self.ys[node[1]])

    def nearest(self, x: float, y: float) -> Node:
        return round((x - self.xs[0]) / self.spacing_m), round((y - self.ys[0]) / self.spacing_m)

    def nearest_free(self, x: float, y: float) -> Node:
        away = np.where(self.free, np.hypot(self.xs[:, None] - x, self.ys - y).round(6), np.inf)
        return divmod(int(away.argmin()), len(self.ys))

    def node_at(self, point: tuple[float, float], key: tuple[str | int, ...]) -> Node:
        """The node for a place that the user gave under `key`."""
        column, row = self.nearest(*point)
        if not (0 <= column < len(self.xs) and 0 <= row < len(self.ys)):
            ends = " to ".join(geometry.place(self.position((end, end))) for end in (0, -1))
            raise SettingError(key, f"{geometry.place(point)} is off the robot's grid, which spans {ends}")
        if not self.free[column, row]:
            raise SettingError(key, f"the robot does not fit at {geometry.place(point)}")
        return column, row

    def moves_to(self, goal: Node) -> Floats:
        """By node and action: the moves that are left to `goal` after that one, or infinity."""
        left = np.full(self.allowed.shape, np.inf)
        left[goal][STAY] = 0
        queue, seen = deque([(goal, 0)]), {goal}
        while queue:
            (column, row), count = queue.popleft()
            for action in np.flatnonzero(self.allowed[column, row, :STAY]):
                before = (column + MOVES[action][0], row + MOVES[action][1])
                left[before][action ^ 1] = count + 0.5  # the opposite move leads back here
                if before not in seen:
                    seen.add(before)
                    queue.append((before, count + 1))
        return left


def lay_grid(floor: Floor, robot: Robot) -> Grid:
    spacing, half = robot.speed * robot.period, robot.size / 2
    extent = spacing * (np.array(robot.grid) - 1) / 2
    inward = np.subtract(floor.before_exit(0, 1), floor.before_exit(0, 0))
    centre = robot.centre or floor.before_exit(0, abs(inward) @ (extent + half))
    xs, ys = (centre[axis] - extent[axis] + spacing * np.arange(robot.grid[axis]) for axis in (0, 1))
    close = floor.walls[geometry.distance(floor.walls, *centre) <= np.hypot(*(extent + half))]
    free = np.array([[not geometry.touches_square(close, x, y, half) for y in ys] for x in xs])
    free &= floor.clearance[floor.cell(xs[:, None], ys)] > 0
    if not free.any():
        raise SettingError(
            "robot",
            f"a square of {robot.size:g} m fits nowhere on its grid round {geometry.place(centre)}: "
            "lower robot.size, or move the grid with robot.centre",
        )
    padded = np.pad(free, 1)
    allowed = np.stack([free & np.roll(padded, (-x, -y), (0, 1))[1:-1, 1:-1] for x, y in MOVES], axis=-1)
    if spacing > robot.size - 1e-3:  # a thin wall fits between the squares of two nodes
        for column, row, action in np.argwhere(allowed[..., :STAY]):
            x, y = (xs[column], ys[row]) + spacing / 2 * np.array(MOVES[action])
            allowed[column, row, action] = not geometry.touches_square(close, x, y, half)
    grid = Grid(xs, ys, spacing, free, allowed, ())

    starts = [grid.node_at(point, ("robot", "starts", index)) for index, point in enumerate(robot.starts)]
    across = (grid.nearest_free(*(centre + share * extent)) for share in (-0.6, 0, 0.6))
    return replace(grid, starts=tuple(starts or across))
