"""Pictures of a room from above: for the robot's camera, for rendering and for animations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from vecsim.crowd.bodies import Records

# Pictures hold indices into this palette. Those of a grey picture are its levels.
FLOOR, ROBOT, PERSON, WALL, EXIT = 255, 128, 0, 64, 224
_COLOURS = {FLOOR: "ffffff", ROBOT: "e69f00", PERSON: "0072b2", WALL: "1f2328", EXIT: "009e73"}
PALETTE = bytes.fromhex("".join(_COLOURS.get(index, "000000") for index in range(256)))
WALL_THICKNESS_M = 0.1


class Canvas:
    """Shows `box`, which is left, bottom, right and top, with its longer side `pixels` long."""

    def __init__(self, walls: Records, box: Sequence[float], pixels: int) -> None:
        self._left, bottom, right, self._top = box
        self._scale = pixels / max(right - self._left, self._top - bottom)
        size = (max(round(side * self._scale), 1) for side in (right - self._left, self._top - bottom))
        self._background = Image.new("L", (next(size), next(size)), FLOOR)
        pen = ImageDraw.Draw(self._background)
        for wall in walls:
            x, y, ink = wall["x"], wall["y"], WALL if wall["exit"] < 0 else EXIT
            if wall["radius"]:
                _disc(pen, self._boxes(x, y, wall["radius"]), ink)
            else:
                ends = [*self._boxes(x, y, 0)[:2], *self._boxes(x + wall["dx"], y + wall["dy"], 0)[:2]]
                pen.line(ends, ink, max(round(WALL_THICKNESS_M * self._scale), 1))

    def draw(self, people: Records, robot: tuple[float, float, float] | None) -> Image.Image:
        """A grey picture, which `putpalette(PALETTE)` colours. `robot` is its x, y and half its side."""
        picture = self._background.copy()
        pen = ImageDraw.Draw(picture)
        for box in self._boxes(people["x"], people["y"], people["radius"]):
            _disc(pen, box, PERSON)
        if robot is not None:
            pen.rectangle(self._boxes(*robot), ROBOT)
        return picture

    def _boxes(self, x: Any, y: Any, half: Any) -> Any:
        """Pillow's boxes include their last pixel, so each is half a pixel smaller all round."""
        column, row = (x - self._left) * self._scale, (self._top - y) * self._scale
        half = np.maximum(half * self._scale - 0.5, 0)
        return np.floor([column - half, row - half, column + half, row + half]).T.tolist()


def _disc(pen: ImageDraw.ImageDraw, box: list[float], ink: int) -> None:
    """Pillow draws nothing for an ellipse of one pixel, which is all that a person has in a large room."""
    (pen.rectangle if box[:2] == box[2:] else pen.ellipse)(box, ink)


def whole_room(walls: Records, pixels: int) -> Canvas:
    xs, ys = np.r_[walls["x"], walls["x"] + walls["dx"]], np.r_[walls["y"], walls["y"] + walls["dy"]]
    margin = 0.02 * max(np.ptp(xs), np.ptp(ys))
    return Canvas(walls, (xs.min() - margin, ys.min() - margin, xs.max() + margin, ys.max() + margin), pixels)
