"""One evacuation, a decision of the robot at a time."""

import math
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vecsim.crowd.bodies import BODY, INLET, MEMORY, ROBOT, Records
from vecsim.crowd.grid import MOVES, STAY, Node
from vecsim.crowd.patience import Patience
from vecsim.crowd.scene import Scene
from vecsim.crowd.ticks import advance
from vecsim.model.streams import Streams


class Episode:
    """`start` is the robot's first node, or None for a room without one."""

    def __init__(self, scene: Scene, streams: Streams, start: Node | None) -> None:
        self.scene = scene
        self.time_s, self.decisions, self.evacuated = 0.0, 0, 0
        self.force_n = 0.0  # the most that anyone was squeezed in the last period, on average over it
        self.held_up = False  # whether people halted the robot for nearly all of the last period
        settings, robot = scene.settings, scene.settings.robot
        self._robot = np.zeros(1, ROBOT)
        self.robot = self._robot[0]
        avoid = None
        if start is not None:
            x, y = scene.grid.position(start)
            self._robot[0] = (x, y, 0, 0, x, y, robot.size / 2, robot.speed, robot.halt_overlap, 0, True)
            avoid = (x, y, scene.keep_clear_m)

        self._count = settings.people.count
        groups = [self._draw(streams, "start", self._count)]
        groups[0]["x"], groups[0]["y"] = scene.sites.draw(streams("places"), self._count, avoid).T
        due_s, self._inlets = [np.zeros(self._count)], np.zeros(len(scene.inlets), INLET)
        for number, inlet in enumerate(settings.room.inlets):
            count, first = math.ceil(settings.duration * inlet.rate - 1e-9), sum(map(len, groups))
            groups.append(self._draw(streams, f"inlet {number}", count))
            groups[-1]["x"], groups[-1]["y"] = scene.inlets[number]
            due_s.append(np.arange(count) / (inlet.rate or 1))
            self._inlets[number] = (first, first + count)
        self._everyone, self._due_s = np.concatenate(groups, dtype=BODY), np.concatenate(due_s)
        total = len(self._everyone)
        self._everyone["id"] = np.arange(total)
        self._people = self._everyone.copy()
        self._patience = Patience(scene, self._everyone)
        self._memories = np.zeros(total, MEMORY)
        self.left_s = np.full(total, np.inf)  # by id
        self.left_by = np.full(total, -1, np.int32)  # the exit's number

    def _draw(self, streams: Streams, group: str, count: int) -> Records:
        people, bodies = self.scene.settings.people, np.zeros(count, BODY)
        for name, values in (("radius", people.radius), ("speed", people.speed)):
            bodies[name] = np.minimum(values.sample(streams(name, group), count), values.largest)
        bodies["mobility"], bodies["exit"] = 1 / people.mass, -1
        return bodies

    @property
    def people(self) -> Records:
        """Those in the room, with the fields id, x, y, vx, vy, radius and speed. A view, in no order."""
        return self._people[: self._count]

    @property
    def waiting(self) -> int:
        """Those who are still outside an inlet, for want of space or because their time has not come."""
        return int((self._inlets["end"] - self._inlets["next"]).sum())

    @property
    def time_inside_s(self) -> float:
        """The mean time from coming to leaving, or until now for those who have not left."""
        came = self._due_s < self.time_s
        return float(np.mean(np.minimum(self.left_s[came], self.time_s) - self._due_s[came]))

    @property
    def empty(self) -> bool:
        """Whether everyone, those still to come included, is out."""
        return self.evacuated == len(self.left_by)

    @property
    def over(self) -> bool:
        return self.decisions >= self.scene.decisions or self.empty

    @property
    def position(self) -> tuple[float, float]:
        return self.robot["x"], self.robot["y"]

    @property
    def square(self) -> tuple[float, float, float]:
        """The robot's middle, and half its side."""
        return *self.position, self.robot["half"]

    @property
    def node(self) -> Node:
        """The node nearest to the robot, which is between two if people have held it up."""
        return self.scene.grid.nearest(*self.position)

    @property
    def allowed(self) -> NDArray[np.bool_]:
        """Which actions keep the robot on its grid and clear of walls. Any other is taken as STAY."""
        return self.scene.grid.allowed[self.node]

    def step(self, action: int = STAY) -> int:
        """Let one period pass. Returns how many people left in it."""
        scene = self.scene
        if self.robot["present"]:
            column, row = self.node
            across, up = MOVES[action if scene.grid.allowed[column, row, action] else STAY]
            self.robot["goal_x"], self.robot["goal_y"] = scene.grid.position((column + across, row + up))
        self.decisions += 1
        end_s = min(self.decisions * scene.settings.robot.period, scene.settings.duration)
        self.people["load"] = 0
        halted_s = self.robot["halted_s"]
        self._advance(end_s - self.time_s)
        self.held_up = bool(self.robot["halted_s"] - halted_s > 0.8 * (end_s - self.time_s))
        self.force_n = self.people["load"].max(initial=0) / (end_s - self.time_s)
        self.time_s = end_s
        self._patience.review(end_s, self.people, self.square if self.robot["present"] else None)
        before, self.evacuated = self.evacuated, int(np.count_nonzero(self.left_by >= 0))
        return self.evacuated - before

    def play(self, decide: Callable[[Self], int]) -> Self:
        """Run to the end."""
        while not self.over:
            self.step(decide(self))
        return self

    def compile(self) -> None:
        """Get the forces compiled, so that the first step is not slower than the others."""
        self._advance(0.0)

    def _advance(self, span_s: float) -> None:
        scene, floor = self.scene, self.scene.floor
        self._count = advance(
            self.time_s, span_s, self._people, self._count, self._everyone, self._due_s,
            self._inlets, self._robot, scene.model, floor.walls, floor.wall_starts, floor.wall_rows,
            floor.headings, self._memories, self.left_s, self.left_by,
        )  # fmt: skip
