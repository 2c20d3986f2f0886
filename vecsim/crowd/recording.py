"""What is kept of an episode for its figures. The tables stay small however long or crowded it is."""

import math

import numpy as np

from vecsim.crowd.bodies import Records
from vecsim.crowd.episode import Episode
from vecsim.model.arrays import Table

MOMENTS = 400
PICTURES, PICTURED_PEOPLE = 100, 200_000  # the latter over all pictures
_TIMELINE = ("time_s", "evacuated", "inside", "force_n", "robot_x_m", "robot_y_m", "robot_half_m")


class Recording:
    """Call `note` after each step."""

    def __init__(self, episode: Episode, pictures: bool) -> None:
        self._episode = episode
        self.peak_force_n = self._force_n = 0.0
        decisions = episode.scene.decisions
        self._every = math.ceil(decisions / MOMENTS)
        count = min(PICTURES, PICTURED_PEOPLE / len(episode.left_s))
        self._picture_every = self._every * math.ceil(decisions / self._every / count) if pictures else 0
        self._moments: list[tuple[float, ...]] = []
        self._pictures: list[tuple[float, Records]] = []
        self.note()

    def note(self) -> None:
        episode = self._episode
        self._force_n = max(self._force_n, episode.force_n)
        if episode.decisions % self._every and not episode.over:
            return
        square = episode.square if episode.robot["present"] else (math.nan,) * 3
        self._moments.append((episode.time_s, episode.evacuated, len(episode.people), self._force_n, *square))
        self.peak_force_n, self._force_n = max(self.peak_force_n, self._force_n), 0.0
        if self._picture_every and episode.decisions % self._picture_every == 0:
            self._pictures.append((episode.time_s, episode.people.copy()))

    def tables(self) -> dict[str, Table]:
        episode = self._episode
        doors = len(episode.scene.settings.room.exits)
        used = np.bincount(episode.left_by[episode.left_by >= 0], minlength=doors)
        tables: dict[str, Table] = {
            "timeline": dict(zip(_TIMELINE, np.array(self._moments).T, strict=True)),
            "exits": {"exit": np.arange(doors), "evacuated": used},
        }
        if self._pictures:
            times, groups = zip(*self._pictures, strict=True)
            people = np.concatenate(groups)
            tables["people"] = {
                "time_s": np.repeat(times, list(map(len, groups))),
                "person": people["id"].copy(),
            } | {f"{name}_m": people[name].astype(np.float32) for name in ("x", "y", "radius")}
            walls = episode.scene.floor.walls
            tables["walls"] = {name: walls[name].copy() for name in ("x", "y", "dx", "dy", "radius", "exit")}
        return tables
