"""Who steers the robot. A controller is built for one run, and `decide` gives each of its moves."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from vecsim.crowd import parking
from vecsim.crowd.episode import Episode
from vecsim.crowd.grid import STAY
from vecsim.crowd.scene import Scene
from vecsim.errors import SettingError
from vecsim.model.arrays import Table
from vecsim.scenario.crowd import Ends, Position
from vecsim.scenario.settings import Count, InputFile, Section

SHIPPED = Path(__file__).parent


class Controller:
    """Building one checks its options and is quick. Slow preparations belong in `warm_up`."""

    Options: ClassVar[type[Section]] = Section
    has_robot = True

    def __init__(self, scene: Scene, options: Any, rng: np.random.Generator) -> None:
        self.scene, self.options, self.rng = scene, options, rng
        self.warnings: list[str] = []

    def warm_up(self) -> None:
        pass

    def decide(self, episode: Episode) -> int:
        return STAY

    def tables(self) -> dict[str, Table]:
        """What there is to show of how it came to be."""
        return {}


class NoRobot(Controller):
    """The room without a robot."""

    has_robot = False


class Random(Controller):
    """Any possible move, at random."""

    def decide(self, episode: Episode) -> int:
        moves = np.flatnonzero(episode.allowed[:STAY])
        return int(self.rng.choice(moves)) if len(moves) else STAY


class Shuttle(Controller):
    """A fixed rule, as before the paper: go to and fro between two places in front of the exit."""

    # From the first exit's middle, along its wall and into the room. Tuned in analysis/crowd_checks.py.
    ENDS_M = ((-1.35, 1.7), (1.35, 1.7))

    class Options(Section):
        between: Ends | None = None

    def __init__(self, scene: Scene, options: Options, rng: np.random.Generator) -> None:
        super().__init__(scene, options, rng)
        grid = scene.grid
        if options.between is None:
            self._ends = [grid.nearest_free(*scene.floor.before_exit(*end)) for end in self.ENDS_M]
        else:
            self._ends = [grid.node_at(end, ("between", index)) for index, end in enumerate(options.between)]
        self._walks, self._leg = [parking.walk_to(grid, end) for end in self._ends], 0

    def decide(self, episode: Episode) -> int:
        if episode.node == self._ends[self._leg]:
            self._leg = 1 - self._leg
        return self._walks[self._leg](episode)


class Parked(Controller):
    """Walk to the best spot found on other seeds, and stay."""

    class Options(Section):
        spot: Position | None = None
        """Park here, with no search."""
        weights: InputFile | None = None
        """A search that `vecsim train` saved."""
        seeds: Annotated[Count, Field(le=1000)] = 1
        """Episodes for each node in a search."""

    def __init__(self, scene: Scene, options: Options, rng: np.random.Generator) -> None:
        super().__init__(scene, options, rng)
        self._spot = None if options.spot is None else scene.grid.node_at(options.spot, ("spot",))
        self._survey: parking.Survey | None = None
        if options.weights or not (options.spot or "seeds" in options.model_fields_set):
            survey = parking.Survey.read(options.weights or SHIPPED / "parked.safetensors")
            if survey.fingerprint == parking.fingerprint(scene):
                self._survey = survey
            elif options.weights:
                raise SettingError("weights", "this search was made for another room, crowd or robot")

    def warm_up(self) -> None:
        if self._spot is None:
            self._surveyed()

    def _surveyed(self) -> parking.Survey:
        self._survey = self._survey or _search(self.scene, self.options.seeds)
        return self._survey

    def decide(self, episode: Episode) -> int:
        if episode.decisions == 0:
            grid = self.scene.grid
            spot = self._spot or tuple(self._surveyed().spots[grid.starts.index(episode.node)])
            self._walk = parking.walk_to(grid, spot)
        return self._walk(episode)

    def tables(self) -> dict[str, Table]:
        if self._survey is None:
            return {}
        grid = self.scene.grid
        columns, rows = np.nonzero(grid.free)
        evacuated = self._survey.evacuated[columns, rows]
        return {"parked_map": {"x_m": grid.xs[columns], "y_m": grid.ys[rows], "evacuated": evacuated}}


_search = lru_cache(maxsize=8)(parking.search)
