"""Controllers of the band's slices and the caches, which leave the placing of tasks to another scheduler."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vecsim.errors import SettingError
from vecsim.model.arrays import Floats
from vecsim.model.control import Allocation, Demand
from vecsim.model.problem import Problem
from vecsim.scenario.settings import Method, Section
from vecsim.scenario.units import Seconds
from vecsim.schedulers import registry
from vecsim.schedulers.base import Scheduler


class Controller(Scheduler):
    class Options(Section):
        placement: str = "priced"
        """The name of the scheduler that places the tasks."""

    def __init__(self, rng: np.random.Generator, options: Any) -> None:
        self.rng, self.options, name = rng, options, options.placement.casefold()
        try:
            self.placer = registry.build(Method(name=name, label=name), rng)
        except SettingError as error:
            raise SettingError("placement", error.problem) from error
        if hasattr(self.placer, "control"):
            raise SettingError(
                "placement", f"'{name}' is a controller itself; name one that only places tasks"
            )

    def decide(self, problem: Problem) -> ArrayLike:
        return self.placer.decide(problem)

    def warm_up(self) -> None:
        self.placer.warm_up()

    @abstractmethod
    def control(self, demand: Demand) -> Allocation:
        """The shares and priorities for the period to come."""


class EqualShares(Controller):
    """Every task type has the same share of the band, and the same priority in the caches."""

    def control(self, demand: Demand) -> Allocation:
        return Allocation(np.ones_like(demand.shares))


class LoadShares(Controller):
    """Each task type's share of a cell's band follows the airtime that it has lately asked for."""

    class Options(Controller.Options):
        memory: Seconds = 5.0
        """The time constant with which past demand fades."""

    def __init__(self, rng: np.random.Generator, options: Options) -> None:
        super().__init__(rng, options)
        self.offered_s = Fading(options.memory)

    def control(self, demand: Demand) -> Allocation:
        return Allocation(self.offered_s.mean(demand.offered_s, demand.period_s) + demand.backlog_s)


class Fading:
    """A mean over periods in which the weight of the past falls exponentially."""

    def __init__(self, memory_s: float) -> None:
        self.memory_s, self.weight = memory_s, 0.0
        self.total: Floats | float = 0.0

    def mean(self, latest: Floats, period_s: float) -> Floats:
        kept = np.exp(-period_s / self.memory_s) if self.memory_s else 0.0
        total, self.weight = kept * self.total + latest, kept * self.weight + 1
        self.total = total
        return total / self.weight
