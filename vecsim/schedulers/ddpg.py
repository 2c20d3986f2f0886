"""The `ddpg` controller. Every cell is an agent, and all use the one actor. It runs without torch."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from vecsim.errors import SettingError
from vecsim.learning import weights
from vecsim.learning.ddpg_settings import DdpgSettings
from vecsim.learning.mlp import Mlp
from vecsim.model.control import Allocation, Demand
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.settings import Count, InputFile
from vecsim.scenario.units import Share
from vecsim.schedulers.shares import Controller, Fading

PURPOSE = "the ddpg controller"
SHIPPED = Path(__file__).with_name("ddpg.safetensors")
MEMORIES = (2.0, 8.0)  # in periods
FEATURES = 6  # of each task type
SHARE_RANGE, PRIORITY_RANGE = 1.5, 2.0  # an action of 1 multiplies by e to this power


class Training(DdpgSettings):
    """How `vecsim train` makes weights."""

    steps: Count = 60_000
    """Periods of all cells together. Episodes are played whole."""
    update_every: Annotated[Count, Field(le=1000)] = 5
    noise: Share = 0.3
    """The deviation of the actions while exploring."""


class Ddpg(Controller):
    """A network trained by DDPG sets each cell's shares of the band and its cache priorities."""

    class Options(Controller.Options):
        weights: InputFile | None = None
        """From `vecsim train`. The shipped ones are for the scenario `shifting`."""
        training: Training = Field(default_factory=Training)

    def __init__(self, rng: np.random.Generator, options: Options) -> None:
        super().__init__(rng, options)
        saved = weights.load(options.weights or SHIPPED, PURPOSE)
        self.types, self.cells = list(saved.fact("types")), Cells()
        self.actor = Mlp.read(saved, FEATURES * len(self.types), 2 * len(self.types))

    def check(self, settings: OffloadingSettings) -> None:
        if list(settings.tasks) != self.types:
            raise SettingError(
                "weights",
                f"these are for the task types {', '.join(self.types)}, in that order, and the scenario has "
                f"{', '.join(settings.tasks)}; make others with 'vecsim train SCENARIO --scheduler ddpg'",
            )

    def control(self, demand: Demand) -> Allocation:
        return allocation(np.tanh(self.actor(self.cells.states(demand))))


class Cells:
    """What each cell's agent sees. One object serves one run."""

    def __init__(self) -> None:
        self.recent, self.lasting = map(Fading, MEMORIES)

    def states(self, demand: Demand) -> NDArray[np.float32]:
        """[cells, FEATURES x task types], mostly from -1 to 1. Call it once a period."""
        load = demand.offered_s / demand.period_s
        lasting, requests, misses = self.lasting.mean(np.stack([load, demand.requests, demand.misses]), 1.0)
        amounts = (load, self.recent.mean(load, 1.0), lasting, demand.backlog_s / demand.period_s)
        features = [
            *(np.log(0.1 + amount) + 1 for amount in amounts),
            2 * misses / (requests + 1),
            demand.shares,
        ]
        return np.hstack(features, dtype=np.float32)


def allocation(actions: NDArray[Any]) -> Allocation:
    """From [cells, 2 x task types] numbers between -1 and 1."""
    shares, priorities = np.hsplit(actions.astype(float), 2)
    return Allocation(np.exp(SHARE_RANGE * shares), np.exp(PRIORITY_RANGE * priorities))
