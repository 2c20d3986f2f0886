"""What all episodes of one set-up share, checked and worked out once."""

import hashlib
import math
from functools import cached_property

import numpy as np

from vecsim.crowd.bodies import FAR, LEAST_NEAR_M, LONGEST_TICK_S, MODEL, NEAR
from vecsim.crowd.floor import CELL_M, UNREACHED, WALL_CELL_M, survey
from vecsim.crowd.geometry import place
from vecsim.crowd.grid import Grid, Node, lay_grid
from vecsim.crowd.placement import find_sites
from vecsim.errors import SettingError
from vecsim.scenario.crowd import CrowdSettings

ROBOT_STEP_M = 0.035  # a longer one could take it from the deepest overlap allowed past the slimmest centre


class Scene:
    """Raises `SettingError` for a room with no way out, or with more people than fit."""

    def __init__(self, settings: CrowdSettings) -> None:
        self.settings = settings
        people, room = settings.people, settings.room
        self.radius_m, speed = people.radius.largest, people.speed.largest
        top_speed = 2 * speed + 2
        near_m = max(NEAR * settings.forces.range, LEAST_NEAR_M)
        reach_m = max(FAR * settings.forces.range, near_m + top_speed * LONGEST_TICK_S)
        for number, door in enumerate(room.exits):
            if door.width < 2 * self.radius_m:
                problem = f"{door.width:g} m is no way out for people {2 * self.radius_m:.3g} m wide"
                raise SettingError(("room", "exits", number, "width"), problem)
        self.floor = survey(room, self.radius_m, self.radius_m + reach_m)
        self.inlets = [self._entry(number) for number in range(len(room.inlets))]
        self.keep_clear_m = settings.robot.size / 2 + self.radius_m  # round the robot's middle, at the start
        self.sites = find_sites(self.floor, people, self.radius_m)

        # A step that carries someone a good part of a radius would turn a collision into an explosion.
        time_step = min(settings.time_step, self.radius_m / (4 * speed), ROBOT_STEP_M / settings.robot.speed)
        values = dict(settings.forces) | {"mass": people.mass, "relaxation": people.relaxation}
        values |= {"time_step": time_step, "top_speed": top_speed, "largest_radius": self.radius_m}
        values |= dict(zip(("x", "y", "width", "height"), self.floor.corner + self.floor.size, strict=True))
        values |= {"route_cell": CELL_M, "wall_cell": WALL_CELL_M}
        self.model = np.zeros(1, MODEL)
        for name, value in values.items():
            self.model[name] = value
        self.decisions = max(math.ceil(settings.duration / settings.robot.period - 1e-9), 1)

    @cached_property
    def grid(self) -> Grid:
        """Laid only if there is a robot, so that a room without one needs no place for it."""
        grid, count = lay_grid(self.floor, self.settings.robot), self.settings.people.count
        fit = min(self.sites.beside(*grid.position(node), self.keep_clear_m) for node in grid.nodes)
        if fit < count:
            raise SettingError("people.count", f"{count:,} people do not fit beside the robot: {fit:,} do")
        return grid

    @cached_property
    def fingerprint(self) -> str:
        """The same for set-ups that are the same to a controller."""
        settings = self.settings
        robot = settings.robot.model_copy(update={"starts": ()})
        parts = (settings.duration, settings.room, settings.people, settings.forces, robot)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    def start(self, replication: int) -> Node:
        return self.grid.starts[replication % len(self.grid.starts)]

    def _entry(self, number: int) -> tuple[float, float]:
        """Where an inlet's people appear: the nearest place to it that is clear of the walls."""
        floor, (x, y) = self.floor, self.settings.room.inlets[number].at
        row, column = floor.cell(x, y)
        key, cells = ("room", "inlets", number, "at"), math.ceil(self.radius_m / CELL_M) + 8
        window = np.s_[max(row - cells, 0) : row + cells + 1, max(column - cells, 0) : column + cells + 1]
        away = np.hypot(floor.xs[window[1]] - x, floor.ys[window[0], None] - y)
        away[floor.clearance[window] < self.radius_m] = np.inf
        if away.min() > math.sqrt(2) * (self.radius_m + CELL_M):
            raise SettingError(key, f"{place((x, y))} is outside the room, or too tight for a person")
        row, column = np.unravel_index(away.argmin(), away.shape)
        if floor.way_out_m[window][row, column] == UNREACHED:
            raise SettingError(key, f"there is no way out from the inlet at {place((x, y))}")
        return floor.xs[window[1]][column], floor.ys[window[0]][row]
