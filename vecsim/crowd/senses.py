"""What a learning robot sees: a compact density grid, or the paper's stacked images."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd.bodies import Records
from vecsim.crowd.drawing import Canvas
from vecsim.crowd.episode import Episode
from vecsim.crowd.scene import Scene
from vecsim.model.compiled import cached

CELLS = 6
PLACE_FEATURES = 18
Pixels = Literal[84, 42, 21]
PAPER_PIXELS = 84


class Density:
    """Numbers from 0 to 1, in this order:

    - 36: the share of the floor that people cover in a 6 x 6 grid over the view, row by row from the bottom;
    - 36: the same in a grid round the robot, three times as wide as it is;
    - 18 + 18: its place across and up its grid, each as a bump that peaks at that share of the way;
    - 1: the share of the run's people who are in the room.
    """

    frames = 1
    shape = (2 * CELLS**2 + 2 * PLACE_FEATURES + 1,)

    def __init__(self, scene: Scene) -> None:
        grid, robot = scene.grid, scene.settings.robot
        self._view, self._around_m = (*grid.centre, robot.view), 3 * robot.size
        self._spans = (grid.xs[0], grid.xs[-1], grid.ys[0], grid.ys[-1])

    def __call__(self, episode: Episode) -> NDArray[np.float32]:
        seen = np.zeros(self.shape, np.float32)
        (x, y), people, area = episode.position, episode.people, CELLS**2
        _cover(people, *self._view, seen)
        _cover(people, x, y, self._around_m, seen[area:])
        _bump(x, *self._spans[:2], seen[2 * area :])
        _bump(y, *self._spans[2:], seen[2 * area + PLACE_FEATURES :])
        seen[-1] = len(people) / len(episode.left_s)
        return np.minimum(seen, 1, out=seen)


class Camera:
    """The last four grey images of the view as bytes, newest last. Call it once a step."""

    frames = 4

    def __init__(self, scene: Scene, pixels: int = PAPER_PIXELS) -> None:
        (x, y), self._half = scene.grid.centre, scene.settings.robot.view / 2
        box = (x - self._half, y - self._half, x + self._half, y + self._half)
        self._canvas, self._centre = Canvas(scene.floor.walls, box, PAPER_PIXELS), (x, y)
        self.shape = (self.frames, pixels, pixels)
        self._stack = np.zeros(self.shape, np.uint8)

    def __call__(self, episode: Episode) -> NDArray[np.uint8]:
        people, (x, y) = episode.people, self._centre
        seen = np.maximum(abs(people["x"] - x), abs(people["y"] - y)) < self._half + people["radius"]
        picture = self._canvas.draw(people[seen], episode.square)
        frame = np.asarray(picture.reduce(PAPER_PIXELS // self.shape[1]))[None]
        earlier = self._stack[1:] if episode.decisions else frame.repeat(self.frames - 1, axis=0)
        self._stack = np.concatenate([earlier, frame])
        return self._stack.copy()


Sense = Density | Camera


@cached()
def _cover(people: Records, x: float, y: float, side_m: float, out: Any) -> None:
    """Share each body among the four nearest cells, so that a small move is a small change."""
    cell_m = side_m / CELLS
    for person in people:
        across, up = (person.x - x) / cell_m + (CELLS - 1) / 2, (person.y - y) / cell_m + (CELLS - 1) / 2
        for row in range(max(math.floor(up), 0), min(math.floor(up) + 2, CELLS)):
            for column in range(max(math.floor(across), 0), min(math.floor(across) + 2, CELLS)):
                share = (1 - abs(across - column)) * (1 - abs(up - row))
                out[row * CELLS + column] += share * math.pi * (person.radius / cell_m) ** 2


@cached()
def _bump(value: float, low: float, high: float, out: Any) -> None:
    place = (value - low) / max(high - low, 1e-9) * (PLACE_FEATURES - 1)
    for index in range(PLACE_FEATURES):
        out[index] = max(1 - abs(place - index) / 3, 0.0)
