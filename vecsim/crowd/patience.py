"""People whom the walls of a narrow passage hold back push harder, until they are through.

The social force of two door posts can outweigh a slow walker's drive, and the model has no noise. Without
this, the last few would stand before an open door for ever.
"""

import numpy as np

from vecsim.crowd.bodies import FAR, Records
from vecsim.crowd.scene import Scene

PATIENCE_S = 2.0
STILL_M = 0.05  # who moves less in that time stands still
THROUGH_M = 1.0  # who moves so far, or nearly at their own pace, calms down again


class Patience:
    """Call `review` after each period."""

    def __init__(self, scene: Scene, everyone: Records) -> None:
        self._scene, self._due_s = scene, PATIENCE_S
        self._speeds, self._places = everyone["speed"].copy(), np.full(len(everyone), np.inf, complex)

    def review(self, time_s: float, people: Records, robot: tuple[float, float, float] | None) -> None:
        """`robot` is its x, y and half its side."""
        if time_s < self._due_s - 1e-9:
            return
        self._due_s = time_s + PATIENCE_S
        ids, places = people["id"], people["x"] + 1j * people["y"]
        moved_m = abs(places - self._places[ids])
        self._places[ids] = places
        speeds = self._speeds[ids]
        np.copyto(people["speed"], speeds, where=moved_m > np.minimum(0.75 * speeds * PATIENCE_S, THROUGH_M))

        held = (moved_m < STILL_M) & (people["load"] == 0)  # whoever is in contact is in a jam
        if not held.any():
            return
        settings = self._scene.settings
        # A drive as strong as the repulsion is not held back by it.
        held &= (
            people["speed"] * settings.people.mass / settings.people.relaxation < settings.forces.repulsion
        )
        reach_m = self._scene.radius_m + FAR * settings.forces.range
        if robot is not None:
            held &= np.maximum(abs(people["x"] - robot[0]), abs(people["y"] - robot[1])) > robot[2] + reach_m
        if held.any():
            people["speed"][self._first_in_line(people, np.flatnonzero(held), reach_m)] *= 2

    def _first_in_line(self, people: Records, rows: np.ndarray, reach_m: float) -> list[int]:
        """Those of `rows` who are by a wall, and have no neighbour nearer to the way out."""
        floor, x, y = self._scene.floor, people["x"], people["y"]
        cells = floor.cell(x, y)
        way_m, apart_m = floor.way_out_m[cells], self._scene.radius_m + reach_m
        return [
            row
            for row in rows[floor.clearance[cells][rows] < reach_m]
            if way_m[row] <= way_m[np.hypot(x - x[row], y - y[row]) < apart_m].min()
        ]
